// Scratch space in which one thread sorts line hashes by the slice of the filter that they fall in.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "cpu/job.h"

namespace bloomline::cpu {

/// Each slice's bucket is a chain of pages from one pool, so no spread of keys can overflow it.
/// The chain of slice s starts at page s.
struct Buckets {
  /// A slice's number fits a byte, and the line being written in each bucket fits the L1 cache.
  static constexpr size_t kMaxSlices = 256;
  /// Longer pages mean fewer mispredicted branches, and more unused room in each bucket's last.
  static constexpr uint32_t kPageEntries = 1024;

  /// Enough for `entries` entries, however they fall, and for reading one page ahead.
  static constexpr size_t pages_for(size_t entries, size_t slice_count) {
    return entries / kPageEntries + slice_count + 2;
  }

  unsigned slice_shift = 0;  // Line i is in slice i >> slice_shift.
  size_t slice_count = 0;

  std::span<uint64_t> entries;    // Line hashes.
  std::span<uint32_t> next_page;  // For each full page, its successor.
  uint32_t pages_used = 0;
  std::array<uint32_t, kMaxSlices> ends{};  // For each slice, where its next entry goes.

  // Only for operations that answer.
  std::span<uint8_t> found;   // For each entry, whether its line had all its bits.
  std::span<uint8_t> slices;  // For each key and each of its lines, in input order, the slice.

  /// Where each slice's first entry goes.
  [[nodiscard]] std::array<uint32_t, kMaxSlices> starts() const {
    std::array<uint32_t, kMaxSlices> starts{};
    for (uint32_t slice = 0; slice < slice_count; ++slice) starts[slice] = slice * kPageEntries;
    return starts;
  }
};

}  // namespace bloomline::cpu
