// Scratch memory in which one thread sorts hashes (`spec::line_hash`) by slice. A slice is a range
// of the filter's cache lines that is small enough to stay in the cache.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace bloomline::cpu {

/// One bucket for each slice, side by side and all of one capacity.
struct Buckets {
  /// With this many, a slice's number fits a byte, and one cache line for each bucket fits the L1
  /// cache.
  static constexpr size_t kMaxSlices = 256;

  unsigned slice_shift = 0;  // Cache line i is in slice i >> slice_shift.
  size_t slice_count = 0;
  size_t capacity = 0;  // Of one bucket, in entries. It fills whole cache lines.
  std::array<size_t, kMaxSlices> sizes{};

  // The hashes. Probing a bucket overwrites its start with the answers, a byte for each entry.
  std::span<uint64_t> entries;
  // The slice that each hash went to, which leads each answer back to its key. It is empty for a
  // plain add. The order is by group of keys, then by `nth` of `spec::line_hash`, then by key.
  std::span<uint8_t> slice_numbers;

  [[nodiscard]] uint64_t* start(size_t slice) const { return &entries[slice * capacity]; }
};

}  // namespace bloomline::cpu
