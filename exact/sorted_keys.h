// Keys sorted by the first bits of their hashes, so that each slice of them meets one thread and
// one table, or one slice of a table, that fits the cache.
//
// Each block of rows is sorted by counting, so a hot key takes no more room than any other. A slice
// is one piece from each block, in the order of the blocks, so equal keys keep the order of their
// rows.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "exact/pass.h"

namespace bloomline::exact {

/// The bits that choose among enough slices to cut `line_count` lines to fit the cache, and to even
/// out the load of `threads`.
unsigned slice_bits_for(size_t line_count, unsigned threads);

class SortedKeys {
 public:
  struct Plan {
    Range rows;
    unsigned slice_bits = 0;
    /// Whether there will be any `mark`. If not, pieces have no room for outcomes.
    bool has_outcomes = true;
    /// Keys that this table has are left out, and get `screen_marks` at once.
    const Table* screen = nullptr;
    Marks screen_marks = {};
  };

  /// The memory that the constructor needs, a multiple of 64 bytes.
  static size_t bytes_for(const Pass& pass, const Plan& plan);

  /// Reads and sorts the keys of the pass's lane.
  SortedKeys(Pass& pass, const Plan& plan, std::span<std::byte> memory);

  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] size_t size_of(size_t slice) const;
  /// For `Slot::kString`.
  [[nodiscard]] size_t string_bytes() const { return string_bytes_; }
  [[nodiscard]] size_t slice_count() const { return size_t{1} << slice_bits_; }

  /// Calls `visit(entries)` for the slice's keys in order, and keeps the outcomes that it sets. The
  /// short pieces are put together first, since each call of a probe starts by waiting for memory.
  template <class Visit>
  void for_each_run(size_t slice, const Visit& visit) const {
    std::array<uint64_t, kMostProbed> hashes;
    std::array<uint64_t, kMostProbed> seconds;
    std::array<uint8_t, kMostProbed> outcomes;
    const bool has_seconds = pass_.slot() != Slot::kWord;
    const Entries room{hashes.data(), has_seconds ? seconds.data() : nullptr, outcomes.data()};
    for (Cursor next{slice}; next.block < blocks_.size();) {
      Cursor start = next;
      const Entries run = room.part(0, gather(next, room));
      visit(run);
      if (has_outcomes_) keep_outcomes(start, run);
    }
  }

  /// Calls `visit(entry)`, with one entry, for each key of the slice that has this outcome.
  template <class Visit>
  void for_each_with(Outcome outcome, size_t slice, const Visit& visit) const {
    for (const Block& block : blocks_) {
      for (size_t i = block.starts[slice]; i < block.starts[slice + 1]; ++i) {
        if (block.entries.outcomes[i] == outcome) visit(block.entries.part(i, 1));
      }
    }
  }

  /// Marks rows by their outcomes. It cannot fail.
  void mark(Marks marks) const;

 private:
  // A place among the keys of a slice.
  struct Cursor {
    size_t slice;
    size_t block = 0;
    size_t done = 0;  // Of the block's piece.
  };

  struct Block {
    Entries entries;
    uint16_t* rows = nullptr;
    std::array<uint16_t, kMostSlices + 1> starts = {};
  };

  void allocate(size_t count, Block& block);
  template <bool kHasSeconds, bool kHasRows>
  void sort(const Entries& entries, const uint16_t* rows, Block& block) const;
  Range take(Cursor& cursor, size_t most) const;
  size_t gather(Cursor& cursor, const Entries& room) const;
  void keep_outcomes(Cursor& cursor, const Entries& run) const;
  static void prefetch(const Block& block, size_t slice);

  const Pass& pass_;
  Blocks block_rows_;
  unsigned slice_bits_;
  bool has_outcomes_;
  std::vector<Block> blocks_;
  std::span<std::byte> memory_;
  std::atomic<size_t> memory_used_ = 0;
  std::atomic<size_t> size_ = 0;
  std::atomic<size_t> string_bytes_ = 0;
};

}  // namespace bloomline::exact
