// Ordering one filter's work across streams.
#pragma once

#include "cuda/runtime.h"

namespace bloomline::cuda {

/// Orders work on the GPU as a readers-writer lock would: a read runs after all earlier writes, and
/// a write after all earlier work. The host never waits for it. Not thread-safe.
///
/// A caller may destroy its stream at any time, so the sequencer keeps none of them. Instead it
/// makes a stream of its own, `after_all()`, wait for each piece of work. Waiting for that stream
/// is then the same as waiting for all the work.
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
      // Part of the work may be enqueued, and no event records it. So wait for it here.
      ignore(cudaStreamSynchronize(stream));
      throw;
    }
  }

  Event last_write_ = make_event();
  // One event is enough, since recording it again does not affect the waits already enqueued.
  Event marker_ = make_event();
  OwnedStream after_all_ = make_stream();
};

}  // namespace bloomline::cuda
