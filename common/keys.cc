#include "bloomline/keys.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "bloomline/errors.h"
#include "common/message.h"

namespace bloomline {
namespace {

// Returns the number of strings.
template <class Offset>
size_t check_offsets(std::span<const Offset> offsets, size_t byte_count) {
  if (offsets.empty()) return 0;
  // No early exit, so that the compiler can vectorise the loop.
  Offset descents = 0;
  for (size_t i = 1; i < offsets.size(); ++i) descents |= Offset{offsets[i] < offsets[i - 1]};
  if (descents != 0) {
    const auto where = std::ranges::is_sorted_until(offsets) - offsets.begin();
    throw ArgumentError(message("string offsets must ascend from 0 or more, but offset ", where,
                                " is less than the one before it"));
  }
  if (offsets.back() > byte_count) {
    throw ArgumentError(message("the last string offset is ", offsets.back(),
                                ", but there are only ", byte_count, " bytes"));
  }
  return offsets.size() - 1;
}

}  // namespace

Keys Keys::checked_packed(std::span<const uint32_t> offsets, std::span<const char> bytes) {
  return {PackedStrings<uint32_t>{offsets.data(), bytes.data()},
          check_offsets(offsets, bytes.size())};
}

Keys Keys::checked_packed(std::span<const uint64_t> offsets, std::span<const char> bytes) {
  return {PackedStrings<uint64_t>{offsets.data(), bytes.data()},
          check_offsets(offsets, bytes.size())};
}

void check_validity_size(size_t key_count, size_t bitmap_bytes, size_t first_bit) {
  const size_t bits = bitmap_bytes * 8;
  if (first_bit > bits || key_count > bits - first_bit) {
    throw ArgumentError(message("the validity bitmap has ", bits, " bits, too few for ", key_count,
                                " keys from bit ", first_bit, " on"));
  }
}

Keys Keys::with_validity(std::span<const uint8_t> bitmap, size_t first_bit) const {
  check_validity_size(size_, bitmap.size(), first_bit);
  Keys keys = *this;
  keys.validity_ = bitmap.data();
  keys.first_bit_ = first_bit;
  return keys;
}

uint64_t Keys::read_validity(size_t first, size_t count) const {
  const uint8_t* bytes = validity_ + (first_bit_ + first) / 8;
  const size_t skip = (first_bit_ + first) % 8;
  const size_t byte_count = (skip + count + 7) / 8;  // Up to 9, and none past them may be read.
  uint64_t bits = 0;
  if (byte_count < 8) {
    std::memcpy(&bits, bytes, byte_count);
  } else {
    std::memcpy(&bits, bytes, 8);
  }
  return byte_count <= 8 ? bits >> skip : bits >> skip | uint64_t{bytes[8]} << (64 - skip);
}

bool Keys::any_valid() const {
  for (size_t first = 0; first < size_; first += 64) {
    if (valid_bits(first, std::min<size_t>(64, size_ - first)) != 0) return true;
  }
  return false;
}

size_t Keys::count_validity() const {
  size_t count = 0;
  for (size_t first = 0; first < size_; first += 64) {
    count += std::popcount(valid_bits(first, std::min<size_t>(64, size_ - first)));
  }
  return count;
}

}  // namespace bloomline
