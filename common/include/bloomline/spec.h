// The whole filter, as a few functions that compile for host and device. Every backend must give
// the bits that these give. docs/spec.md says the same in words.
//
//   key -> hash -> for each of the key's lines: a line hash -> which line, and 8 bits in it
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#ifdef __CUDACC__
#define BLOOMLINE_HOST_DEVICE __host__ __device__
#else
#define BLOOMLINE_HOST_DEVICE
#endif

namespace bloomline {

inline constexpr unsigned kWordsPerLine = 8;
inline constexpr unsigned kBitsPerWord = 64;
inline constexpr unsigned kMaxLinesPerKey = 4;

/// One cache line of the filter. A key sets one bit in each word.
struct alignas(64) Line {
  uint64_t words[kWordsPerLine];
};

/// All that decides where a key's bits go. Only filters of one shape can be combined.
struct Shape {
  uint64_t seed = 0;
  uint32_t line_count = 1;
  uint32_t lines_per_key = 1;

  friend bool operator==(const Shape&, const Shape&) = default;
};

template <class T, class... Candidates>
concept OneOf = (std::same_as<T, Candidates> || ...);

/// The types that hash as numbers. `char` is absent so that text is never taken for a batch.
template <class T>
concept Number = OneOf<T, signed char, short, int, long, long long, unsigned char, unsigned short,
                       unsigned, unsigned long, unsigned long long, float, double>;

namespace spec {

inline constexpr unsigned kMixShift = 33;
inline constexpr uint64_t kMixFirst = 0xff51afd7ed558ccd;
inline constexpr uint64_t kMixSecond = 0xc4ceb9fe1a85ec53;
inline constexpr uint64_t kGoldenStep = 0x9e3779b97f4a7c15;
// Just under 2^32, so that the top byte of a pattern is as even as the other seven.
inline constexpr uint32_t kPatternFactor = 0xff51afd7;

// Keeps the bits of a fraction such as 0.5 from equalling those of an everyday integer.
inline constexpr uint64_t kFloatTag = 0xa0761d6478bd642f;
inline constexpr uint64_t kSignBit = uint64_t{1} << 63;
inline constexpr uint64_t kInfinityBits = 0x7ff0000000000000;
inline constexpr uint64_t kNanBits = 0x7ff8000000000000;
inline constexpr uint64_t kCanonicalNan = kNanBits ^ kFloatTag;
inline constexpr uint64_t kExponentOf2To63 = 1023 + 63;

/// MurmurHash3's 64-bit finaliser. It is a bijection, so distinct integers never collide.
BLOOMLINE_HOST_DEVICE constexpr uint64_t mix(uint64_t x) {
  x = (x ^ (x >> kMixShift)) * kMixFirst;
  x = (x ^ (x >> kMixShift)) * kMixSecond;
  return x ^ (x >> kMixShift);
}

BLOOMLINE_HOST_DEVICE inline uint64_t bits_of(double value) {
  uint64_t bits = 0;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

/// The 64 bits that stand for a number, whatever its type: an integer is itself modulo 2^64.
template <std::integral T>
BLOOMLINE_HOST_DEVICE constexpr uint64_t canonical(T value) {
  return static_cast<uint64_t>(value);
}

/// Whether a float is a whole number in [-2^63, 2^64). If so, sets `integer` to it, modulo 2^64.
/// This is integer arithmetic because casts and comparisons of floats vary with the processor and
/// with -ffast-math.
BLOOMLINE_HOST_DEVICE inline bool to_integer(double value, uint64_t& integer) {
  const uint64_t bits = bits_of(value);
  const uint64_t magnitude = bits & ~kSignBit;
  integer = 0;
  if (magnitude == 0) return true;

  const uint64_t shift = kExponentOf2To63 - (magnitude >> 52);
  if (shift >= 64) return false;  // Not 1 <= |value| < 2^64.
  const uint64_t significand = (bits << 11) | kSignBit;
  const uint64_t whole = significand >> shift;
  integer = bits == magnitude ? whole : 0 - whole;
  return whole << shift == significand && (bits == magnitude || whole <= kSignBit);
}

/// A float that equals an integer is that integer; any other is its tagged bits.
BLOOMLINE_HOST_DEVICE inline uint64_t canonical(double value) {
  if (uint64_t integer = 0; to_integer(value, integer)) return integer;
  const uint64_t bits = bits_of(value);
  return (bits & ~kSignBit) > kInfinityBits ? kCanonicalNan : bits ^ kFloatTag;
}

/// From here on, a float of this type no longer tells an integer from the next.
template <std::floating_point T>
inline constexpr double kLeastLargeFloat = sizeof(T) == sizeof(float) ? 0x1p24 : 0x1p53;

/// Whether `value` may be what rounding left of a 64-bit integer.
template <std::floating_point T>
BLOOMLINE_HOST_DEVICE inline bool is_large_float(T value) {
  const uint64_t magnitude = bits_of(value) & ~kSignBit;
  return magnitude >= bits_of(kLeastLargeFloat<T>) && magnitude <= bits_of(0x1p64);
}

/// Added to a number before it is mixed. Without the carries of that sum, multiples of 2^33 + 1
/// would cancel the first step of `mix`.
BLOOMLINE_HOST_DEVICE constexpr uint64_t seed_offset(uint64_t seed) {
  return (seed + 1) * kGoldenStep;
}

template <Number T>
BLOOMLINE_HOST_DEVICE inline uint64_t hash(T number, uint64_t seed) {
  return mix(canonical(number) + seed_offset(seed));
}

/// XXH3-64 of the bytes, with the seed as XXH3's own.
uint64_t hash(std::string_view bytes, uint64_t seed);

/// The hash of a compound key's first parts and one more. The hash of one part is its own.
BLOOMLINE_HOST_DEVICE constexpr uint64_t chain(uint64_t earlier_parts, uint64_t part_hash) {
  return mix(earlier_parts * kGoldenStep + part_hash);
}

/// The hash of a null part of a compound key. It is that of NaN, which stands for a null in columns
/// whose family is not known until later.
BLOOMLINE_HOST_DEVICE constexpr uint64_t null_hash(uint64_t seed) {
  return mix(kCanonicalNan + seed_offset(seed));
}

/// The hash behind a key's line number `nth`, counted from 0.
BLOOMLINE_HOST_DEVICE constexpr uint64_t line_hash(uint64_t key_hash, unsigned nth) {
  return nth == 0 ? key_hash : mix(key_hash + nth * kGoldenStep);
}

/// The high 64 bits of `line_hash * line_count`: an even spread over any count, with no division.
BLOOMLINE_HOST_DEVICE constexpr uint64_t line_index(uint64_t line_hash, uint32_t line_count) {
  return static_cast<uint64_t>(__uint128_t{line_hash} * line_count >> 64);
}

/// Eight bytes, each of which picks the bit in one word of the line.
BLOOMLINE_HOST_DEVICE constexpr uint64_t pattern(uint64_t line_hash) {
  return (line_hash & 0xffffffff) * kPatternFactor;
}

/// The one bit that `pattern` sets in word number `word`.
BLOOMLINE_HOST_DEVICE constexpr uint64_t word_mask(uint64_t pattern, unsigned word) {
  return uint64_t{1} << ((pattern >> (8 * word)) % kBitsPerWord);
}

BLOOMLINE_HOST_DEVICE constexpr void add(Line* lines, const Shape& shape, uint64_t key_hash) {
  for (unsigned nth = 0; nth < shape.lines_per_key; ++nth) {
    const uint64_t hash = line_hash(key_hash, nth);
    Line& line = lines[line_index(hash, shape.line_count)];
    for (unsigned word = 0; word < kWordsPerLine; ++word) {
      line.words[word] |= word_mask(pattern(hash), word);
    }
  }
}

BLOOMLINE_HOST_DEVICE constexpr bool contains(const Line* lines, const Shape& shape,
                                              uint64_t key_hash) {
  uint64_t missing = 0;
  for (unsigned nth = 0; nth < shape.lines_per_key && missing == 0; ++nth) {
    const uint64_t hash = line_hash(key_hash, nth);
    const Line& line = lines[line_index(hash, shape.line_count)];
    for (unsigned word = 0; word < kWordsPerLine; ++word) {
      missing |= word_mask(pattern(hash), word) & ~line.words[word];
    }
  }
  return missing == 0;
}

}  // namespace spec
}  // namespace bloomline
