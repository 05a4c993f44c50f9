// The type of the keys in a filter or a set, and which types may meet. docs/keys.md has the rules.
//
// Keys that look alike can hash apart: the text "1" and the number 1, or a long id and the float
// that it rounds to. So each filter and set records a `KeyType`, and refuses keys that could miss
// only because of their type.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "bloomline/key_kind.h"

namespace bloomline {

/// Values of one family are compared with each other, and never with those of another. The numbers
/// are part of the file format.
enum class Family : uint8_t {
  kNone = 0,             ///< Only nulls so far.
  kBytes = 1,            ///< Bytes and text.
  kNumbers = 2,          ///< Integers, floats and decimals.
  kTimestamps = 3,       ///< Timestamps without a time zone, and dates.
  kZonedTimestamps = 4,  ///< Timestamps with a time zone, as instants.
  kDurations = 5,
  kTimesOfDay = 6,
  kUuids = 7,
  kHex = 8,  ///< Bytes of one length, which text gives as hexadecimal digits.
};

/// What has been seen among the values of a column, as a set of bits. Four pairs of traits cannot
/// meet; each is named below. The bits are part of the file format.
using Traits = uint8_t;
namespace trait {
inline constexpr Traits kIntegers = 1;     ///< A value of an integer or decimal type.
inline constexpr Traits kLargeFloats = 2;  ///< See `spec::is_large_float`. Not with kIntegers.
inline constexpr Traits kFloats = 4;       ///< A float other than NaN.
inline constexpr Traits kFractions = 8;  ///< A decimal that is no 64-bit integer. Not with kFloats.
inline constexpr Traits kTypedText = 16;  ///< A value from a column whose type is text.
inline constexpr Traits kNonText = 32;  ///< A binary value that is not UTF-8. Not with kTypedText.
/// A string whose zero bytes at the end were dropped as padding, as in NumPy's `S` arrays. If one
/// of them was part of the value, that value would now be missed. So not with kEndsInZero.
inline constexpr Traits kPadded = 64;
inline constexpr Traits kEndsInZero = 128;  ///< A binary value whose last byte is zero.
}  // namespace trait

/// The traits that cannot meet any of `traits`.
constexpr Traits opposites_of(Traits traits) {
  return (traits & 0b01010101) << 1 | (traits & 0b10101010) >> 1;
}

/// The type of one column of a key.
struct ColumnType {
  Family family = Family::kNone;
  Traits traits = 0;
  /// For `Family::kHex`, the length of every key in bytes. It is 0 until there is a key.
  uint16_t hex_bytes = 0;

  /// The type of keys of a plain kind. Throws `ArgumentError` for any other kind but `kNone`.
  static ColumnType of(KeyKind plain_kind);

  /// Whether the column has had nothing but NaN and nulls, which is how pandas reads empty text.
  /// Such a column can still turn out to be of any family, and its NaNs then count as nulls.
  [[nodiscard]] bool is_only_nan() const { return family == Family::kNumbers && traits == 0; }

  /// Whether the column has had only nulls or NaN, so that it can still become anything.
  [[nodiscard]] bool is_undecided() const { return family == Family::kNone || is_only_nan(); }

  /// Whether these are the keys that text is parsed into: UUIDs or hex.
  [[nodiscard]] bool parses_text() const {
    return family == Family::kUuids || family == Family::kHex;
  }

  friend bool operator==(const ColumnType&, const ColumnType&) = default;
};

/// The type of a column that has the values of both. Throws `KeyKindError`, naming both sides and a
/// remedy, where one could silently miss the other.
ColumnType combine(ColumnType held, ColumnType given);

/// What an interface says when it refuses floats of 16 bits, which no `Keys` can hold.
inline constexpr const char* kHalfFloatRefusal =
    "floats of 16 bits or fewer are not keys, since ids were rounded on the way to them (in "
    "float16, from 2048 on) and would not match. Keep ids as integers throughout. Cast true "
    "fractions to float32, as with keys.astype('float32') or keys.cast(pa.float32())";

/// As in "text", "numbers (floats)" or "hex keys of 20 bytes".
std::string to_string(ColumnType type);

/// How text becomes a key. These apply to all text, and to bytes that are UTF-8.
struct TextOptions {
  /// Fold the case as Unicode 15.0 does, so that "Straße" finds "STRASSE".
  bool ignore_case = false;
  /// Drop white space at both ends.
  bool trim = false;

  [[nodiscard]] bool any() const { return ignore_case || trim; }
  friend bool operator==(const TextOptions&, const TextOptions&) = default;
};

/// What the maker of a filter or a set chooses about its keys. It holds for every later call.
struct KeyOptions {
  bool ignore_case = false;
  bool trim = false;
  /// Empty, or one entry for each column: `kUuids`, `kHex`, or `kNone` to go by the values.
  std::vector<Family> key_type = {};
};

/// An entry of `KeyOptions::key_type` by its name: "uuid", "hex" or "auto". Throws `ArgumentError`.
Family key_type_named(std::string_view name);

/// The type of whole keys: that of each column, and the text options.
class KeyType {
 public:
  static constexpr size_t kMostColumns = 255;

  KeyType() = default;
  /// For a new filter or set. Throws `ArgumentError` for a `key_type` that cannot be chosen.
  explicit KeyType(const KeyOptions& options);
  explicit KeyType(ColumnType column, TextOptions text = {}) : only_(column), text_(text) {}
  /// Throws `ArgumentError` for more than `kMostColumns`.
  KeyType(std::span<const ColumnType> columns, TextOptions text);

  /// Empty while nothing is known of the keys, not even their number of columns.
  [[nodiscard]] std::span<const ColumnType> columns() const {
    if (!compound_.empty()) return compound_;
    return {&only_, only_.family != Family::kNone ? 1U : 0U};
  }
  /// `kNone` for a column that is not known.
  [[nodiscard]] ColumnType column(size_t number) const {
    return number < columns().size() ? columns()[number] : ColumnType{};
  }
  [[nodiscard]] TextOptions text() const { return text_; }
  [[nodiscard]] KeyKind kind() const;
  /// Whether the keys can still become anything, even compound ones.
  [[nodiscard]] bool is_undecided() const { return compound_.empty() && only_.is_undecided(); }

  /// The type of an empty filter like this one: the text options and the columns of UUIDs and hex
  /// stay, and all else is forgotten.
  [[nodiscard]] KeyType emptied() const;

  /// Whether keys of a plain kind can be asked for by their plain hashes: they are neither refused
  /// nor changed first, as text is by `ignore_case`.
  [[nodiscard]] bool takes_as_is(KeyKind plain_kind) const;

  friend bool operator==(const KeyType&, const KeyType&) = default;

 private:
  ColumnType only_;  // Apart from the vector, so that the usual type takes no allocation.
  std::vector<ColumnType> compound_;
  TextOptions text_;
};

/// The type of a filter or a set that holds the keys of both. Throws `KeyKindError`, naming both
/// sides and a remedy, if they differ in text options or columns, or if two columns cannot meet.
KeyType combine(const KeyType& held, const KeyType& given);

/// The same, for keys of a plain kind that come as hashes, so that `held` cannot convert them.
KeyType combine(const KeyType& held, KeyKind plain_kind);

/// As in "2 columns [UUIDs, durations]" or "text, with ignore_case".
std::string to_string(const KeyType& type);

}  // namespace bloomline
