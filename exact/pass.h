// A *pass* reads the selected rows of an input once, for the keys of one lane. It holds each
// thread's reader, and the memory that they sort into.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "bloomline/memory.h"
#include "bloomline/scratch.h"
#include "exact/crew.h"
#include "exact/entry_reader.h"
#include "exact/input.h"

namespace bloomline::exact {

class Pass {
 public:
  Pass(const Selection& selection, Lane lane, uint64_t seed, Crew& crew)
      : selection_(selection), lane_(lane), seed_(seed), crew_(crew) {}

  [[nodiscard]] const Selection& selection() const { return selection_; }
  [[nodiscard]] size_t rows() const { return selection_.input().size(); }
  [[nodiscard]] Slot slot() const { return slot_of(lane_); }
  [[nodiscard]] Crew& crew() const { return crew_; }

  /// The next rows from `first` on, enough for about `keys` selected ones. They are whole blocks.
  [[nodiscard]] Range next_rows(size_t first, size_t keys) const;

  [[nodiscard]] unsigned threads_for(size_t keys) const;

  /// Calls `work(task, reader)` for each task, with one reader for each thread. The strings that
  /// the readers made in an earlier call are gone.
  template <class Work>
  void run(size_t tasks, unsigned threads, const Work& work) {
    prepare_readers(threads);
    crew_.run(tasks, threads, [&](size_t task, unsigned worker) { work(task, reader_of(worker)); });
  }

  /// The lanes of all the keys that were read so far.
  [[nodiscard]] Lanes lanes_seen() const;
  /// Whether all strings of the last `run` lie in the caller's arrays.
  [[nodiscard]] bool is_borrowing() const;

  /// At least `bytes` bytes, aligned to a cache line, which are good until the next call.
  std::span<std::byte> scratch(size_t bytes);

 private:
  void prepare_readers(unsigned threads);
  EntryReader& reader_of(unsigned worker);

  const Selection& selection_;
  Lane lane_;
  uint64_t seed_;
  Crew& crew_;
  std::vector<std::unique_ptr<EntryReader>> readers_;
  Memory small_scratch_;
  std::optional<cpu::Scratch> large_scratch_;
  std::span<std::byte> scratch_;
};

}  // namespace bloomline::exact
