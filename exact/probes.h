// The loops that are compiled once for each SIMD target. All run on the calling thread.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "bloomline/spec.h"
#include "exact/table.h"

namespace bloomline::exact {

/// The most entries that `Probes::settle` takes. Each call starts by waiting for memory.
inline constexpr size_t kMostProbed = 1024;

/// Room for the entries of one call of `Probes::settle`.
struct EntryArrays {
  alignas(64) std::array<uint64_t, kMostProbed> hashes;
  alignas(64) std::array<uint64_t, kMostProbed> seconds;
  alignas(64) std::array<uint8_t, kMostProbed> outcomes;

  /// Entries that use these arrays, with a size of 0.
  Entries entries(Slot slot) {
    return {hashes.data(), slot != Slot::kWord ? seconds.data() : nullptr, outcomes.data()};
  }
};

/// The hash of a `Slot::kWord`. It is 0 for one word in 2^64, which such a slot cannot hold.
constexpr uint64_t word_hash(uint64_t word, uint64_t seed) { return spec::mix(word + seed); }

/// The hash of a `Slot::kPair`. Such a slot cannot hold a key whose hash is 0 either.
constexpr uint64_t pair_hash(uint64_t first, uint64_t second, uint64_t seed) {
  return spec::mix(first + word_hash(second, seed));
}

struct Tally {
  size_t absent = 0;
  size_t unsettled = 0;
};

/// The least and the greatest of some words, which are compared as signed.
struct Bounds {
  int64_t least = INT64_MAX;
  int64_t greatest = INT64_MIN;

  void cover(const Bounds& other) {
    least = std::min(least, other.least);
    greatest = std::max(greatest, other.greatest);
  }
  [[nodiscard]] bool is_empty() const { return least > greatest; }
  [[nodiscard]] uint64_t width() const {
    return is_empty() ? 0 : static_cast<uint64_t>(greatest) - static_cast<uint64_t>(least);
  }
};

struct Probes {
  /// Fills `hashes` with `word_hash` or, if there are `seconds`, with `pair_hash`. Returns whether
  /// none is 0.
  bool (*hash)(const uint64_t* firsts, const uint64_t* seconds, uint64_t seed,
               std::span<uint64_t> hashes);

  /// Does `Search::settle` for each entry in turn, and writes the outcomes. For strings it also
  /// fills `places`. The tally is empty unless the search inserts.
  Tally (*settle)(const Search& search, Entries entries, uint64_t** places);

  /// Writes the first `bits` bits of each hash, which are at most 8.
  void (*find_slices)(std::span<const uint64_t> hashes, unsigned bits, uint8_t* slices);

  /// Fills the entries from the words of a bucket, where any second word follows its hash.
  void (*unpack)(const uint64_t* words, const Entries& entries);

  /// Sets bit `first_bit + i` of `bits` wherever `outcomes[i]` is `wanted`.
  void (*set_bits)(std::span<const uint8_t> outcomes, Outcome wanted, uint64_t* bits,
                   size_t first_bit);

  Bounds (*bounds)(std::span<const uint64_t> words);

  /// Adds `(words[i] - least) * weight` to each sum. A sum becomes 2^64 - 1, and stays so, if that
  /// difference is over `greatest`.
  void (*add_digits)(const uint64_t* words, uint64_t least, uint64_t greatest, uint64_t weight,
                     std::span<uint64_t> sums);

  /// Sets each outcome to bit `word - least` of `bits`, or to bit `spare_bit` for a word past that.
  void (*test_bits)(std::span<const uint64_t> words, uint64_t least, uint64_t spare_bit,
                    const uint64_t* bits, uint8_t* outcomes);

  size_t (*count_bits)(std::span<const uint64_t> words);
};

/// The loops of the SIMD target in use.
const Probes& probes();

}  // namespace bloomline::exact
