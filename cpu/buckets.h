// Scratch space in which one thread sorts line hashes by the slice of the filter that they fall in.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace bloomline::cpu {

/// One bucket for each slice, side by side and all of one capacity.
struct Buckets {
  /// A slice's number fits a byte, and the line being written in each bucket fits the L1 cache.
  static constexpr size_t kMaxSlices = 256;

  unsigned slice_shift = 0;  // Line i is in slice i >> slice_shift.
  size_t slice_count = 0;
  size_t capacity = 0;  // A whole number of lines.
  std::array<size_t, kMaxSlices> sizes{};

  // Line hashes. Probing a bucket overwrites its start with the answers, a byte for each entry.
  std::span<uint64_t> entries;
  // For operations that answer: for each group of keys and each line of a key, the slices.
  std::span<uint8_t> notes;

  [[nodiscard]] uint64_t* start(size_t slice) const { return &entries[slice * capacity]; }
};

}  // namespace bloomline::cpu
