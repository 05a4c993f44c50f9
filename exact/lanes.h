// A set has one table for each *lane*, or class of key. Keys that fit one or two words need no
// bytes kept or compared, which makes them several times faster than strings.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "bloomline/key_type.h"
#include "exact/parts.h"
#include "exact/probes.h"
#include "exact/table.h"

namespace bloomline::exact {

/// The first three lanes hold keys of one word. They are separate because unequal keys can have the
/// same word, as -1 and 2^64 - 1 do. `kPairLane` holds keys of two words. `kStringLane` holds all
/// other keys, encoded as strings. Among those are the rare numbers whose hash would be 0, since 0
/// marks a free slot.
enum Lane : uint8_t { kSignedLane, kUnsignedLane, kFloatLane, kPairLane, kStringLane, kLaneCount };

/// A set of lanes.
using Lanes = unsigned;
constexpr Lanes bit_of(Lane lane) { return 1U << lane; }

constexpr Slot slot_of(Lane lane) {
  return lane == kStringLane ? Slot::kString : lane == kPairLane ? Slot::kPair : Slot::kWord;
}

constexpr Lane lane_of(Form form) {
  return is_word(form) ? static_cast<Lane>(static_cast<unsigned>(form) - 1) : kStringLane;
}
constexpr Form form_of(Lane word_lane) { return static_cast<Form>(word_lane + 1); }

/// The kinds of key type that differ in which lanes their keys go to.
enum class Layout : uint8_t {
  kNumber,        ///< One column of numbers or times.
  kTwoColumns,    ///< Two such columns. A key is a pair if both parts are of `Form::kSigned`.
  kSixteenBytes,  ///< One column of UUIDs, or of hex keys as long: always a pair.
  kOther,
};

Layout layout_of(const KeyType& type);

/// Whether the type has columns, and none of them holds strings.
bool has_only_numbers(const KeyType& type);

/// The lane of most keys of this type.
Lane usual_lane(const KeyType& type);

/// Calls `read(lane)` for the usual lane of the type. That call returns the lanes of all the keys
/// that it came across, and `read` is then called for each of the others.
template <class Read>
void for_each_lane(const KeyType& type, const Read& read) {
  const Lane first = usual_lane(type);
  for (Lanes left = read(first) & ~bit_of(first); left != 0; left &= left - 1) {
    read(static_cast<Lane>(std::countr_zero(left)));
  }
}

/// A random seed for the hashes of one set or call. With one seed for all, the keys of one set,
/// added in that set's order to another, would all crowd into the start of its table.
uint64_t draw_seed();

/// A key's lane, and the words of its slot.
struct Route {
  Lane lane = kStringLane;
  uint64_t hash = 0;
  uint64_t second = 0;

  static Route of_word(Form form, uint64_t word, uint64_t seed) {
    const uint64_t hash = word_hash(word, seed);
    return {hash != 0 ? lane_of(form) : kStringLane, hash};
  }

  static Route of_pair(uint64_t first, uint64_t second, uint64_t seed) {
    const uint64_t hash = pair_hash(first, second, seed);
    return {hash != 0 ? kPairLane : kStringLane, hash, second};
  }

  /// Throws `ArgumentError` for a key that is too long.
  static Route of_string(std::string_view key, uint64_t seed);

  /// For an encoded key. If it belongs in the string lane, only `lane` is set: call `of_string`.
  static Route of_encoded(std::string_view key, Layout layout, uint64_t seed) {
    const auto form_at = [&](size_t at) { return static_cast<Form>(key[at]); };
    const auto word_at = [&](size_t at) { return load_word({&key[at], sizeof(uint64_t)}); };
    if (layout == Layout::kNumber && is_word(form_at(0))) {
      return of_word(form_at(0), word_at(1), seed);
    }
    if (layout == Layout::kSixteenBytes) return of_pair(word_at(0), word_at(8), seed);
    if (layout == Layout::kTwoColumns && form_at(0) == Form::kSigned &&
        form_at(kEncodedWordBytes) == Form::kSigned) {
      return of_pair(word_at(1), word_at(kEncodedWordBytes + 1), seed);
    }
    return {};
  }
};

}  // namespace bloomline::exact
