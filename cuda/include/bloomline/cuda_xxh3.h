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

// A literal is the one kind of table that both the host and the device can read.
BLOOMLINE_HOST_DEVICE inline const char* secret() {
  return "\xb8\xfe\x6c\x39\x23\xa4\x4b\xbe\x7c\x01\x81\x2c\xf7\x21\xad\x1c"
         "\xde\xd4\x6d\xe9\x83\x90\x97\xdb\x72\x40\xa4\xa4\xb7\xb3\x67\x1f"
         "\xcb\x79\xe6\x4e\xcc\xc0\xe5\x78\x82\x5a\xd0\x7d\xcc\xff\x72\x21"
         "\xb8\x08\x46\x74\xf7\x43\x24\x8e\xe0\x35\x90\xe6\x81\x3a\x26\x4c"
         "\x3c\x28\x52\xbb\x91\xc3\x00\xcb\x88\xd0\x65\x8b\x1b\x53\x2e\xa3"
         "\x71\x64\x48\x97\xa2\x0d\xf9\x4e\x38\x19\xef\x46\xa9\xde\xac\xd8"
         "\xa8\xfa\x76\x3f\xe3\x9c\x34\x3f\xf9\xdc\xbb\xc7\xc7\x0b\x4f\x1d"
         "\x8a\x51\xe0\x4b\xcd\xb4\x59\x31\xc8\x9f\x7e\xc9\xd9\x78\x73\x64"
         "\xea\xc5\xac\x83\x34\xd3\xeb\xc3\xc5\x81\xa0\xff\xfa\x13\x63\xeb"
         "\x17\x0d\xdd\x51\xb7\xf0\xda\x49\xd3\x16\x55\x26\x29\xd4\x68\x9e"
         "\x2b\x16\xbe\x58\x7d\x47\xa1\xfc\x8f\xf8\xb8\xd1\x7a\xd0\x31\xce"
         "\x45\xcb\x3a\x8f\x95\x16\x04\x28\xaf\xd7\xfb\xca\xbb\x4b\x40\x7e";
}

// Reads at any alignment, and no byte beyond the word.
template <class Word = uint64_t>
BLOOMLINE_HOST_DEVICE inline uint64_t read(const char* bytes) {
  Word word = 0;
  memcpy(&word, bytes, sizeof word);
  return word;
}

template <class Word = uint64_t>
BLOOMLINE_HOST_DEVICE inline uint64_t secret_pair(size_t offset) {
  return read<Word>(secret() + offset) ^ read<Word>(secret() + offset + sizeof(Word));
}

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

BLOOMLINE_HOST_DEVICE inline uint64_t hash_1_to_3(const char* bytes, size_t size, uint64_t seed) {
  const uint64_t combined = read<uint8_t>(bytes + size - 1) | size << 8 |
                            read<uint8_t>(bytes) << 16 | read<uint8_t>(bytes + size / 2) << 24;
  return avalanche_of_xxh64((secret_pair<uint32_t>(0) + seed) ^ combined);
}

BLOOMLINE_HOST_DEVICE inline uint64_t hash_4_to_8(const char* bytes, size_t size, uint64_t seed) {
  const uint64_t combined = read<uint32_t>(bytes) << 32 | read<uint32_t>(bytes + size - 4);
  uint64_t x = (secret_pair(8) - (seed ^ swap_bytes(seed & 0xffffffff))) ^ combined;
  x = (x ^ rotate_left(x, 49) ^ rotate_left(x, 24)) * kMixPrime2;
  x = (x ^ ((x >> 35) + size)) * kMixPrime2;
  return x ^ x >> 28;
}

BLOOMLINE_HOST_DEVICE inline uint64_t hash_9_to_16(const char* bytes, size_t size, uint64_t seed) {
  const uint64_t low = (secret_pair(24) + seed) ^ read(bytes);
  const uint64_t high = (secret_pair(40) - seed) ^ read(bytes + size - 8);
  return avalanche(size + swap_bytes(low) + high + folded_product(low, high));
}

BLOOMLINE_HOST_DEVICE inline uint64_t mix_16(const char* bytes, size_t offset, uint64_t seed) {
  return folded_product(read(bytes) ^ (read(secret() + offset) + seed),
                        read(bytes + 8) ^ (read(secret() + offset + 8) - seed));
}

BLOOMLINE_HOST_DEVICE inline uint64_t hash_17_to_128(const char* bytes, size_t size,
                                                     uint64_t seed) {
  uint64_t sum = size * kPrime1;
  for (size_t round = 0; round < 4 && 32 * round < size; ++round) {
    sum += mix_16(bytes + 16 * round, 32 * round, seed);
    sum += mix_16(bytes + size - 16 * (round + 1), 32 * round + 16, seed);
  }
  return avalanche(sum);
}

BLOOMLINE_HOST_DEVICE inline uint64_t hash_129_to_240(const char* bytes, size_t size,
                                                      uint64_t seed) {
  uint64_t sum = size * kPrime1;
  for (size_t i = 0; i < size / 16; ++i) {
    sum += mix_16(bytes + 16 * i, i < 8 ? 16 * i : 16 * (i - 8) + 3, seed);
    if (i == 7) sum = avalanche(sum);
  }
  return avalanche(sum + mix_16(bytes + size - 16, 119, seed));
}

// Long inputs use a secret with the seed added to its even words and taken from its odd ones. It
// is worked out word by word, since a copy in each thread would land in local memory.
BLOOMLINE_HOST_DEVICE inline uint64_t seeded_word(size_t word, uint64_t seed) {
  return read(secret() + 8 * word) + (word % 2 == 0 ? seed : 0 - seed);
}

BLOOMLINE_HOST_DEVICE inline uint64_t seeded_secret(size_t offset, uint64_t seed) {
  const uint64_t low = seeded_word(offset / 8, seed);
  const unsigned shift = 8 * (offset % 8);
  return shift == 0 ? low : low >> shift | seeded_word(offset / 8 + 1, seed) << (64 - shift);
}

struct Accumulators {
  uint64_t sums[kAccumulators] = {kSmallPrime3, kPrime1,      kPrime2, kPrime3,
                                  kPrime4,      kSmallPrime2, kPrime5, kSmallPrime1};

  BLOOMLINE_HOST_DEVICE void take(const char* stripe, size_t offset, uint64_t seed) {
    for (size_t i = 0; i < kAccumulators; ++i) {
      const uint64_t word = read(stripe + 8 * i);
      const uint64_t keyed = word ^ seeded_secret(offset + 8 * i, seed);
      sums[i ^ 1] += word;
      sums[i] += (keyed & 0xffffffff) * (keyed >> 32);
    }
  }

  BLOOMLINE_HOST_DEVICE void scramble(uint64_t seed) {
    for (size_t i = 0; i < kAccumulators; ++i) {
      const uint64_t key = seeded_secret(kSecretBytes - kStripeBytes + 8 * i, seed);
      sums[i] = (sums[i] ^ sums[i] >> 47 ^ key) * kSmallPrime1;
    }
  }

  BLOOMLINE_HOST_DEVICE uint64_t merge(uint64_t sum, uint64_t seed) const {
    for (size_t i = 0; i < kAccumulators; i += 2) {
      sum += folded_product(sums[i] ^ seeded_secret(11 + 8 * i, seed),
                            sums[i + 1] ^ seeded_secret(19 + 8 * i, seed));
    }
    return avalanche(sum);
  }
};

BLOOMLINE_HOST_DEVICE inline uint64_t hash_long(const char* bytes, size_t size, uint64_t seed) {
  Accumulators accumulators;
  for (size_t stripe = 0; stripe < (size - 1) / kStripeBytes; ++stripe) {
    accumulators.take(bytes + stripe * kStripeBytes, 8 * (stripe % kStripesPerBlock), seed);
    if ((stripe + 1) % kStripesPerBlock == 0) accumulators.scramble(seed);
  }
  accumulators.take(bytes + size - kStripeBytes, kSecretBytes - kStripeBytes - 7, seed);
  return accumulators.merge(size * kPrime1, seed);
}

}  // namespace detail

BLOOMLINE_HOST_DEVICE inline uint64_t hash(const char* bytes, size_t size, uint64_t seed) {
  if (size == 0) return detail::avalanche_of_xxh64(seed ^ detail::secret_pair(56));
  if (size <= 3) return detail::hash_1_to_3(bytes, size, seed);
  if (size <= 8) return detail::hash_4_to_8(bytes, size, seed);
  if (size <= 16) return detail::hash_9_to_16(bytes, size, seed);
  if (size <= 128) return detail::hash_17_to_128(bytes, size, seed);
  if (size <= 240) return detail::hash_129_to_240(bytes, size, seed);
  return detail::hash_long(bytes, size, seed);
}

}  // namespace bloomline::cuda::xxh3
