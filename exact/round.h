// Keys sorted by the slice of a table that they fall in, so that each slice is searched by one
// thread, while it is in that thread's cache.
//
// Each block of rows is sorted by counting, so a hot key takes no more room than any other. A slice
// visits the blocks in order, so equal keys are settled in the order of their rows.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "exact/pass.h"

namespace bloomline::exact {

/// The constructor and `make_room` take all the memory that a round needs, and change no key. The
/// other calls cannot fail. A pass has one round at a time.
class Round {
 public:
  /// Reads and sorts the keys of `rows`, for a table of about `line_count` lines. Keys that
  /// `screen` has are left out, and marked at once.
  Round(Pass& pass, Range rows, size_t line_count, const Table* screen = nullptr, Marks marks = {});

  /// Makes room for all of the round's keys. If the table must grow, it grows for `expected` at
  /// least.
  void make_room(Table& table, size_t expected, Store& store, Keeping keeping);

  void insert(Table& table);
  void find(const Table& table);

  /// Marks rows by their outcomes.
  void mark(Marks marks) const;

 private:
  struct Block {
    Entries entries;
    uint16_t* rows = nullptr;
    std::array<uint16_t, Table::kMostSlices + 1> starts;

    [[nodiscard]] Entries piece(size_t slice) const {
      return entries.part(starts[slice], starts[slice + 1] - starts[slice]);
    }
  };

  [[nodiscard]] size_t slice_count() const { return size_t{1} << slice_bits_; }
  void choose_slices(size_t line_count, size_t keys);
  Block allocate(size_t count);
  void sort(const Entries& entries, const uint16_t* rows, Block& block) const;

  size_t search_slices(const Search& whole);
  Tally search_slice(Search search, size_t slice, std::span<const Line> next_lines) const;
  [[nodiscard]] Tally settle(const Search& search, const Entries& entries) const;
  [[nodiscard]] size_t settle_rest(const Search& whole, size_t slice) const;

  Pass& pass_;
  const Probes& probes_ = probes();
  Slot slot_;
  Blocks block_rows_;
  unsigned threads_;
  unsigned slice_bits_ = 0;
  std::vector<Block> blocks_;
  std::span<std::byte> scratch_;
  std::atomic<size_t> scratch_used_ = 0;
  std::atomic<size_t> size_ = 0;
  std::atomic<size_t> string_bytes_ = 0;
  Store* store_ = nullptr;  // If new strings are to be copied.
};

}  // namespace bloomline::exact
