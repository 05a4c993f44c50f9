// XXH3-64 for host and device, written from the xxHash specification, because xxHash's own header
// does not compile for the device. It equals `spec::hash` of the same bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "bloomline/spec.h"

namespace bloomline::cuda::xxh3 {
namespace detail {

inline constexpr uint64_t kSmallPrime1 = 0x9e3779b1;
inline constexpr uint64_t kSmallPrime2 = 0x85ebca77;
inline constexpr uint64_t kSmallPrime3 = 0xc2b2ae3d;
inline constexpr uint64_t kPrime1 = 0x9e3779b185ebca87;
inline constexpr uint64_t kPrime2 = 0xc2b2ae3d27d4eb4f;
inline constexpr uint64_t kPrime3 = 0x165667b19e3779f9;
inline constexpr uint64_t kPrime4 = 0x85ebca77c2b2ae63;
inline constexpr uint64_t kPrime5 = 0x27d4eb2f165667c5;
inline constexpr uint64_t kMixPrime1 = 0x165667919e3779f9;
inline constexpr uint64_t kMixPrime2 = 0x9fb21c651e98df25;

inline constexpr size_t kSecretBytes = 192;
inline constexpr size_t kStripeBytes = 64;
inline constexpr size_t kStripesPerBlock = (kSecretBytes - kStripeBytes) / 8;
inline constexpr size_t kAccumulators = 8;

/// The 8 bytes from number `skip` on, of the 16 in two words.
BLOOMLINE_HOST_DEVICE constexpr uint64_t join(uint64_t low, uint64_t high, unsigned skip) {
  return low >> 8 * skip | high << 1 << (63 - 8 * skip);
}

// Long inputs use a secret with the seed added to its even words and taken from its odd ones. It
// is worked out word by word, since a copy in each thread would land in local memory.
BLOOMLINE_HOST_DEVICE inline uint64_t secret_word(size_t word, uint64_t seed) {
  static constexpr uint64_t kSecret[kSecretBytes / 8] = {
      0xbe4ba423396cfeb8, 0x1cad21f72c81017c, 0xdb979083e96dd4de, 0x1f67b3b7a4a44072,
      0x78e5c0cc4ee679cb, 0x2172ffcc7dd05a82, 0x8e2443f7744608b8, 0x4c263a81e69035e0,
      0xcb00c391bb52283c, 0xa32e531b8b65d088, 0x4ef90da297486471, 0xd8acdea946ef1938,
      0x3f349ce33f76faa8, 0x1d4f0bc7c7bbdcf9, 0x3159b4cd4be0518a, 0x647378d9c97e9fc8,
      0xc3ebd33483acc5ea, 0xeb6313faffa081c5, 0x49daf0b751dd0d17, 0x9e68d429265516d3,
      0xfca1477d58be162b, 0xce31d07ad1b8f88f, 0x280416958f3acb45, 0x7e404bbbcafbd7af};
  return kSecret[word] + (word % 2 == 0 ? seed : 0 - seed);
}

/// The 8 bytes of the secret from `offset` on.
BLOOMLINE_HOST_DEVICE inline uint64_t secret(size_t offset, uint64_t seed = 0) {
  const uint64_t low = secret_word(offset / 8, seed);
  return offset % 8 == 0 ? low : join(low, secret_word(offset / 8 + 1, seed), offset % 8);
}

BLOOMLINE_HOST_DEVICE inline uint64_t secret_pair(size_t offset) {
  return secret(offset) ^ secret(offset + 8);
}

/// A string of at least one byte, read in aligned words: a GPU has no unaligned load, and would
/// fetch the bytes one by one. No byte outside the string is touched.
class Input {
 public:
  BLOOMLINE_HOST_DEVICE Input(const char* bytes, size_t size)
      : bytes_(bytes),
        skew_(reinterpret_cast<uintptr_t>(bytes) % 8),
        last_word_((skew_ + size - 1) / 8) {
    const unsigned end = (skew_ + size - 1) % 8 + 1;
    head_ = part_of_word(0, skew_, last_word_ == 0 ? end : 8);
    tail_ = last_word_ == 0 ? 0 : part_of_word(last_word_, 0, end);
  }

  /// The 8 bytes from `offset` on. Any that are past the string's end are unspecified.
  BLOOMLINE_HOST_DEVICE uint64_t read(size_t offset) const {
    const size_t place = skew_ + offset;
    return join(word(place / 8), word(place / 8 + 1), place % 8);
  }

 private:
  BLOOMLINE_HOST_DEVICE uint64_t word(size_t number) const {
    if (number == 0) return head_;
    return number >= last_word_ ? tail_ : load<uint64_t>(8 * number);
  }

  // `place` counts from the aligned address at or before the string.
  template <class Piece>
  BLOOMLINE_HOST_DEVICE uint64_t load(size_t place) const {
    Piece piece = 0;
    memcpy(&piece, __builtin_assume_aligned(bytes_ + (place - skew_), sizeof piece), sizeof piece);
    return piece;
  }

  // The bytes of a word from `begin` up to `end`, in their places. The pieces grow until they are
  // aligned, and then shrink until they fit.
  BLOOMLINE_HOST_DEVICE uint64_t part_of_word(size_t number, unsigned begin, unsigned end) const {
    uint64_t part = 0;
    const auto take = [&](auto piece, bool wanted) {
      if (!wanted || begin + sizeof piece > end) return;
      part |= load<decltype(piece)>(8 * number + begin) << 8 * begin;
      begin += sizeof piece;
    };
    take(uint8_t{}, (begin & 1) != 0);
    take(uint16_t{}, (begin & 2) != 0);
    take(uint64_t{}, true);
    take(uint32_t{}, true);
    take(uint16_t{}, true);
    take(uint8_t{}, true);
    return part;
  }

  const char* bytes_;
  unsigned skew_;
  size_t last_word_;
  uint64_t head_;  // The first and last words, which the string may fill only in part.
  uint64_t tail_;
};

BLOOMLINE_HOST_DEVICE constexpr uint64_t rotate_left(uint64_t x, unsigned bits) {
  return x << bits | x >> (64 - bits);
}

BLOOMLINE_HOST_DEVICE constexpr uint64_t swap_bytes(uint64_t x) {
  x = (x & 0x00ff00ff00ff00ff) << 8 | (x >> 8 & 0x00ff00ff00ff00ff);
  x = (x & 0x0000ffff0000ffff) << 16 | (x >> 16 & 0x0000ffff0000ffff);
  return rotate_left(x, 32);
}

BLOOMLINE_HOST_DEVICE constexpr uint64_t folded_product(uint64_t a, uint64_t b) {
  const __uint128_t product = static_cast<__uint128_t>(a) * b;
  return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
}

BLOOMLINE_HOST_DEVICE constexpr uint64_t avalanche(uint64_t x) {
  x = (x ^ x >> 37) * kMixPrime1;
  return x ^ x >> 32;
}

BLOOMLINE_HOST_DEVICE constexpr uint64_t avalanche_of_xxh64(uint64_t x) {
  x = (x ^ x >> 33) * kPrime2;
  x = (x ^ x >> 29) * kPrime3;
  return x ^ x >> 32;
}

BLOOMLINE_HOST_DEVICE inline uint64_t hash_1_to_3(const Input& input, size_t size, uint64_t seed) {
  const uint64_t bytes = input.read(0);
  const auto byte = [&](size_t i) { return bytes >> 8 * i & 0xff; };
  const uint64_t combined = byte(size - 1) | size << 8 | byte(0) << 16 | byte(size / 2) << 24;
  return avalanche_of_xxh64((((secret(0) ^ secret(4)) & 0xffffffff) + seed) ^ combined);
}

BLOOMLINE_HOST_DEVICE inline uint64_t hash_4_to_8(const Input& input, size_t size, uint64_t seed) {
  const uint64_t bytes = input.read(0);
  const uint64_t combined = bytes << 32 | (bytes >> 8 * (size - 4) & 0xffffffff);
  uint64_t x = (secret_pair(8) - (seed ^ swap_bytes(seed & 0xffffffff))) ^ combined;
  x = (x ^ rotate_left(x, 49) ^ rotate_left(x, 24)) * kMixPrime2;
  x = (x ^ ((x >> 35) + size)) * kMixPrime2;
  return x ^ x >> 28;
}

BLOOMLINE_HOST_DEVICE inline uint64_t hash_9_to_16(const Input& input, size_t size, uint64_t seed) {
  const uint64_t low = (secret_pair(24) + seed) ^ input.read(0);
  const uint64_t high = (secret_pair(40) - seed) ^ input.read(size - 8);
  return avalanche(size + swap_bytes(low) + high + folded_product(low, high));
}

BLOOMLINE_HOST_DEVICE inline uint64_t mix_16(const Input& input, size_t first, size_t offset,
                                             uint64_t seed) {
  return folded_product(input.read(first) ^ (secret(offset) + seed),
                        input.read(first + 8) ^ (secret(offset + 8) - seed));
}

BLOOMLINE_HOST_DEVICE inline uint64_t hash_17_to_128(const Input& input, size_t size,
                                                     uint64_t seed) {
  uint64_t sum = size * kPrime1;
  for (size_t round = 0; round < 4 && 32 * round < size; ++round) {
    sum += mix_16(input, 16 * round, 32 * round, seed);
    sum += mix_16(input, size - 16 * (round + 1), 32 * round + 16, seed);
  }
  return avalanche(sum);
}

BLOOMLINE_HOST_DEVICE inline uint64_t hash_129_to_240(const Input& input, size_t size,
                                                      uint64_t seed) {
  uint64_t sum = size * kPrime1;
  for (size_t i = 0; i < size / 16; ++i) {
    sum += mix_16(input, 16 * i, i < 8 ? 16 * i : 16 * (i - 8) + 3, seed);
    if (i == 7) sum = avalanche(sum);
  }
  return avalanche(sum + mix_16(input, size - 16, 119, seed));
}

// XXH3's eight accumulators affect each other only in pairs, and each pair reads its own 16 bytes
// of every stripe. So one pass for each pair gives the same hash with a quarter of the registers.
// That helps short strings too, since a kernel reserves registers for its worst case.
BLOOMLINE_HOST_DEVICE inline uint64_t hash_pair(const Input& input, size_t size, size_t pair,
                                                uint64_t seed) {
  static constexpr uint64_t kFirstSums[] = {kSmallPrime3, kPrime1,      kPrime2, kPrime3,
                                            kPrime4,      kSmallPrime2, kPrime5, kSmallPrime1};
  uint64_t sums[2] = {kFirstSums[2 * pair], kFirstSums[2 * pair + 1]};
  const auto secret_for = [&](size_t i, size_t offset) {
    return secret(offset + 8 * (2 * pair + i), seed);
  };
  const auto take = [&](size_t stripe, size_t offset) {
    for (size_t i = 0; i < 2; ++i) {
      const uint64_t word = input.read(stripe + 8 * (2 * pair + i));
      const uint64_t keyed = word ^ secret_for(i, offset);
      sums[i ^ 1] += word;
      sums[i] += (keyed & 0xffffffff) * (keyed >> 32);
    }
  };
  for (size_t stripe = 0; stripe < (size - 1) / kStripeBytes; ++stripe) {
    take(stripe * kStripeBytes, 8 * (stripe % kStripesPerBlock));
    if ((stripe + 1) % kStripesPerBlock != 0) continue;
    for (size_t i = 0; i < 2; ++i) {
      const uint64_t key = secret_for(i, kSecretBytes - kStripeBytes);
      sums[i] = (sums[i] ^ sums[i] >> 47 ^ key) * kSmallPrime1;
    }
  }
  take(size - kStripeBytes, kSecretBytes - kStripeBytes - 7);
  return folded_product(sums[0] ^ secret_for(0, 11), sums[1] ^ secret_for(1, 11));
}

BLOOMLINE_HOST_DEVICE inline uint64_t hash_long(const Input& input, size_t size, uint64_t seed) {
  uint64_t sum = size * kPrime1;
#ifdef __CUDA_ARCH__
#pragma unroll 1
#endif
  for (size_t pair = 0; pair < kAccumulators / 2; ++pair) sum += hash_pair(input, size, pair, seed);
  return avalanche(sum);
}

}  // namespace detail

BLOOMLINE_HOST_DEVICE inline uint64_t hash(const char* bytes, size_t size, uint64_t seed) {
  if (size == 0) return detail::avalanche_of_xxh64(seed ^ detail::secret_pair(56));
  const detail::Input input(bytes, size);
  if (size <= 3) return detail::hash_1_to_3(input, size, seed);
  if (size <= 8) return detail::hash_4_to_8(input, size, seed);
  if (size <= 16) return detail::hash_9_to_16(input, size, seed);
  if (size <= 128) return detail::hash_17_to_128(input, size, seed);
  if (size <= 240) return detail::hash_129_to_240(input, size, seed);
  return detail::hash_long(input, size, seed);
}

}  // namespace bloomline::cuda::xxh3
