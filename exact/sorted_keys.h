// Keys sorted into *slices* by the first bits of their hashes. One thread can then search each
// slice in a table, or a part of a table, that fits the cache.
//
// The rows are cut into parts, and one thread sorts each part into buckets. A slice is its buckets
// in each part in turn, so its keys keep the order of their rows. That order also leads each
// outcome back to its row: a row that went to slice 5 gets the next outcome of slice 5.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "exact/buckets.h"
#include "exact/pass.h"

namespace bloomline::exact {

/// How many bits of a hash should choose its slice. There are enough slices for each one's share of
/// a table of `line_count` cache lines to fit the cache, and to even out the load of `threads`.
unsigned slice_bits_for(size_t line_count, unsigned threads);

class SortedKeys {
 public:
  struct Plan {
    Range rows;
    unsigned slice_bits = 0;
    /// Whether outcomes are kept, for `mark` and `for_each_unsettled`.
    bool has_outcomes = true;
    /// Keys that this table already has are marked in `known_marks` at once, and not sorted.
    const Table* known = nullptr;
    Marks known_marks = {};
  };

  /// The memory that the constructor needs, a multiple of 64 bytes.
  static size_t bytes_for(const Pass& pass, const Plan& plan);

  /// Reads and sorts the keys of the pass's lane.
  SortedKeys(Pass& pass, const Plan& plan, std::span<std::byte> memory);

  [[nodiscard]] size_t size() const { return slice_starts_[slice_count()]; }
  [[nodiscard]] size_t size_of(size_t slice) const {
    return slice_starts_[slice + 1] - slice_starts_[slice];
  }
  /// For `Slot::kString`.
  [[nodiscard]] size_t string_bytes() const;
  [[nodiscard]] size_t slice_count() const { return size_t{1} << plan_.slice_bits; }

  /// Calls `visit(entries)` for the slice's keys in order, and keeps the outcomes that it sets.
  /// Each call gets several buckets, since `Probes::settle` always starts by waiting for memory.
  template <class Visit>
  void for_each_run(size_t slice, const Visit& visit) const {
    EntryArrays arrays;
    Entries room = arrays.entries(pass_.slot());
    if (plan_.has_outcomes) room.outcomes = outcomes_ + slice_starts_[slice];
    for (Reading reading = start_reading(slice); (room.size = gather(reading, room)) > 0;) {
      visit(room);
      if (plan_.has_outcomes) room.outcomes += room.size;
    }
  }

  /// Calls `visit(entry)`, with one entry, for each key of the slice that is `kUnsettled`.
  template <class Visit>
  void for_each_unsettled(size_t slice, const Visit& visit) const {
    for_each_run(slice, [&](const Entries& run) {
      for (size_t i = 0; i < run.size; ++i) {
        if (run.outcomes[i] == kUnsettled) visit(run.part(i, 1));
      }
    });
  }

  /// Marks rows by their outcomes, which must all be settled. It cannot fail.
  void mark(Marks marks) const;

 private:
  struct Part {
    Range rows;
    Buckets buckets;
    /// With outcomes: which rows have a key in the buckets, and the slice of each such key.
    Bitmap sorted_rows;
    uint8_t* slices;
    /// For each slice, where the outcomes of this part's keys start.
    std::array<const uint8_t*, kMostSlices> outcomes = {};
    size_t string_bytes = 0;
  };

  // A place among the buckets of a slice.
  struct Cursor {
    size_t slice;
    size_t part = 0;
    size_t bucket = 0;
  };
  struct Reading {
    Cursor next;
    Cursor ahead;  // The buckets before it have been prefetched.
  };

  void sort(Part& part, EntryReader& reader) const;
  void place_outcomes();
  std::span<const uint64_t> take_bucket(Cursor& cursor) const;
  [[nodiscard]] Reading start_reading(size_t slice) const;
  size_t gather(Reading& reading, const Entries& room) const;
  void mark(const Part& part, Marks marks) const;

  const Pass& pass_;
  Plan plan_;
  uint8_t* outcomes_;  // Slice by slice.
  std::array<size_t, kMostSlices + 1> slice_starts_ = {};
  std::vector<Part> parts_;
};

}  // namespace bloomline::exact
