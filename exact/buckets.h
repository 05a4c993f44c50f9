// The memory in which one thread sorts keys by slice. A slice is the keys whose hashes start with
// the same few bits.
//
// Each slice fills one bucket at a time, and takes the next free bucket when that one is full. So
// the keys need not be counted first, and a very frequent key needs no spare room.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "exact/table.h"

namespace bloomline::exact {

class Buckets {
 public:
  /// The most memory that `keys` keys can take, a multiple of 64 bytes.
  static size_t bytes_for(size_t keys, Slot slot, size_t slice_count);

  Buckets(std::span<std::byte> memory, Slot slot, size_t slice_count);

  /// Appends entry i to slice `slices[i]`.
  void add(const Entries& entries, const uint8_t* slices);

  /// Call after the last `add`, and before any of the calls below.
  void seal();

  /// The number of keys in a slice.
  [[nodiscard]] size_t size_of(size_t slice) const { return sizes_[slice]; }

  /// The words of the keys in the slice's `nth` bucket, or none past its last. A key's second word,
  /// if it has one, follows its hash.
  [[nodiscard]] std::span<const uint64_t> bucket(size_t slice, size_t nth) const {
    const size_t first = firsts_[slice] + nth;
    if (first >= firsts_[slice + 1]) return {};
    const size_t start = starts_[first];
    const bool is_last = first + 1 == firsts_[slice + 1];
    return {words_ + start, is_last ? ends_[slice] - start : bucket_words_};
  }

  /// Starts to load what `bucket` reads for a slice.
  void prefetch_list(size_t slice) const {
    prefetch_all(starts_.data() + firsts_[slice], 3 * sizeof(Line));
  }

 private:
  template <size_t kWordsPerKey, bool kIsOneSlice>
  void append(const Entries& entries, const uint8_t* slices);
  uint32_t open_bucket(uint8_t slice);

  uint64_t* words_;
  size_t words_per_key_;
  size_t bucket_words_;
  size_t slice_count_;
  std::vector<uint8_t> owners_;                  // The slice of each bucket in use.
  std::array<uint32_t, kMostSlices> ends_ = {};  // Where each slice's next word goes.

  // `seal` lists where the buckets start, slice by slice. Those of slice s begin at `firsts_[s]`.
  std::vector<uint32_t> starts_;
  std::array<uint32_t, kMostSlices + 1> firsts_ = {};
  std::array<uint32_t, kMostSlices> sizes_ = {};
};

}  // namespace bloomline::exact
