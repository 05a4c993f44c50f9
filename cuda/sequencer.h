// Ordering one filter's work across streams.
#pragma once

#include "cuda/runtime.h"

namespace bloomline::cuda {

/// A readers-writer lock in stream order: a read follows the writes before it, and a write follows
/// everything before it. The host never waits for it. Not thread-safe.
///
/// Callers' streams may be destroyed at any time, so none is remembered. Instead a stream of the
/// sequencer's own is made to follow each piece of work, and so stands for all of them.
class Sequencer {
 public:
  /// Calls `enqueue`, which puts work that reads the filter on `stream`.
  template <class Enqueue>
  void read(Stream stream, const Enqueue& enqueue) {
    wait_for(last_write_, stream);
    run(stream, marker_, enqueue);
  }

  template <class Enqueue>
  void write(Stream stream, const Enqueue& enqueue) {
    record(marker_, after_all());
    wait_for(marker_, stream);
    run(stream, last_write_, enqueue);
  }

  /// Work on this stream follows all the work so far.
  [[nodiscard]] Stream after_all() const { return after_all_.get(); }

 private:
  template <class Enqueue>
  void run(Stream stream, const Event& done, const Enqueue& enqueue) {
    try {
      enqueue();
      record(done, stream);
      wait_for(done, after_all());
    } catch (...) {
      // Part of the work may be on the stream, with nothing to follow it.
      ignore(cudaStreamSynchronize(stream));
      throw;
    }
  }

  Event last_write_ = make_event();
  Event marker_ = make_event();  // A wait is for the record before it, so one event serves all.
  OwnedStream after_all_ = make_stream();
};

}  // namespace bloomline::cuda
