// A batch of keys, wherever and however the caller stores them.
#pragma once

#include <bit>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <variant>

#include "bloomline/key_kind.h"
#include "bloomline/key_type.h"
#include "bloomline/spec.h"
#include "bloomline/values.h"

namespace bloomline {

class Keys;

/// Strings laid end to end, as Arrow stores them: string i is `bytes[offsets[i], offsets[i + 1])`.
template <class Offset>
struct PackedStrings {
  const Offset* offsets;
  const char* bytes;

  BLOOMLINE_HOST_DEVICE const char* data(size_t i) const { return bytes + offsets[i]; }
  BLOOMLINE_HOST_DEVICE size_t size(size_t i) const { return offsets[i + 1] - offsets[i]; }
  std::string_view operator[](size_t i) const { return {data(i), size(i)}; }
};

/// Strings of one length, laid end to end.
struct FixedStrings {
  const char* bytes;
  size_t width;

  std::string_view operator[](size_t i) const { return {bytes + i * width, width}; }
};

/// Times, as counts of a unit that is `nanoseconds` long.
template <class Count>
struct Ticks {
  const Count* counts;
  int64_t nanoseconds;
  /// Whether the least `int64_t` stands for a null, as NumPy's NaT does.
  bool has_nat = false;
};

/// Keys that `hash_keys`, a `BatchHasher` or `spec::hash` has already hashed.
struct Hashes {
  const uint64_t* values;
  uint64_t seed;
  KeyKind kind;
  /// The type that they were hashed under, or null if they are plain keys of `kind`.
  const KeyType* type = nullptr;
};

/// Row i is row `indices[i]` of `values`.
struct Dictionary {
  const Keys* indices;
  const Keys* values;
};

/// The parts of a compound key.
struct Table {
  const Keys* columns;
  size_t column_count;
};

struct Nulls {};

/// Implement this to give a filter the hashes of keys in a layout of your own. Exact answers, text
/// options and compound keys need the values, so for those implement `Column`.
class KeySource {
 public:
  virtual ~KeySource() = default;

  [[nodiscard]] virtual KeyKind kind() const = 0;

  /// Writes `spec::hash` of the keys from number `first` on. Called from several threads at once,
  /// for short runs, in any order. A null's hash is ignored.
  virtual void hash(size_t first, uint64_t seed, std::span<uint64_t> hashes) const = 0;
};

/// The fixed-width type with the representation of `T`: `int64_t` for `long long`, say.
template <Number T>
using FixedWidth = std::tuple_element_t<
    std::floating_point<T> ? 8 : (std::is_signed_v<T> ? 0 : 4) + std::countr_zero(sizeof(T)),
    std::tuple<int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t, T>>;

template <class Range>
concept Array = std::ranges::contiguous_range<const Range> && std::ranges::sized_range<const Range>;

/// What one of the alternatives of `Keys::Data` points to, or that type itself if it is no pointer.
template <class Data>
using Pointee = std::remove_const_t<std::remove_pointer_t<Data>>;

/// The alternatives of `Keys::Data` whose `[i]` converts to a `std::string_view`.
template <class Data>
concept Strings = OneOf<Data, const std::string_view*, const std::string*, PackedStrings<uint32_t>,
                        PackedStrings<uint64_t>, FixedStrings>;

/// Throws `ArgumentError` unless a validity bitmap has `key_count` bits from `first_bit` on.
void check_validity_size(size_t key_count, size_t bitmap_bytes, size_t first_bit);

/// A view of a batch. It owns nothing, so the arrays and the other `Keys` behind it must outlive
/// it.
class Keys {
 public:
  using Data =
      std::variant<const int8_t*, const int16_t*, const int32_t*, const int64_t*, const uint8_t*,
                   const uint16_t*, const uint32_t*, const uint64_t*, const float*, const double*,
                   const std::string_view*, const std::string*, PackedStrings<uint32_t>,
                   PackedStrings<uint64_t>, FixedStrings, Ticks<int32_t>, Ticks<int64_t>, Hashes,
                   const KeySource*, const Column*, Dictionary, Table, Nulls>;

  /// Any contiguous range of numbers, but for `uint8_t`. An array of those could also be one key,
  /// such as a digest, so say which you mean: `Keys::numbers(array)` or `as_key(array)`.
  template <Array Range, Number T = std::ranges::range_value_t<Range>>
  requires(!std::same_as<T, uint8_t>) Keys(const Range& range) : Keys(numbers(range)) {}

  template <Array Range, Number T = std::ranges::range_value_t<Range>>
  static Keys numbers(const Range& range) {
    return {reinterpret_cast<const FixedWidth<T>*>(std::ranges::data(range)),
            std::ranges::size(range), std::floating_point<T> ? kDeclaredFloats : kDeclaredIntegers};
  }

  /// Any contiguous range of `std::string_view` or `std::string`.
  template <Array Range>
  requires OneOf<std::ranges::range_value_t<Range>, std::string_view, std::string> Keys(
      const Range& strings)
      : Keys(std::ranges::data(strings), std::ranges::size(strings), kDeclaredBytes) {}

  /// A batch of one number or one `std::string_view`.
  template <Key T>
  requires std::same_as<T, OneKey<T>>
  static Keys one(const T& key) {
    if constexpr (Number<T>) {
      return numbers(std::span(&key, 1));
    } else {
      return std::span(&key, 1);
    }
  }

  Keys(const KeySource& source, size_t size) : Keys(&source, size, {}) {}
  Keys(const Column& column, size_t size) : Keys(&column, size, column.declaration()) {}

  /// Strings laid end to end, with one more offset (of 32 or 64 bits) than there are strings.
  /// Throws `ArgumentError` unless the offsets ascend and stay within `bytes`.
  template <Array Range, std::integral Offset = std::ranges::range_value_t<Range>>
  static Keys packed(const Range& offsets, std::span<const char> bytes) {
    using Unsigned = FixedWidth<std::make_unsigned_t<Offset>>;
    const auto* first = reinterpret_cast<const Unsigned*>(std::ranges::data(offsets));
    return checked_packed(std::span(first, std::ranges::size(offsets)), bytes);
  }

  /// `size` binary strings of `width` bytes each, laid end to end: digests, say.
  static Keys fixed(const void* bytes, size_t width, size_t size) {
    return {FixedStrings{static_cast<const char*>(bytes), width}, size, kDeclaredBinary};
  }

  /// Times of one of the four families of time, as counts of `unit`. Timestamps count from the
  /// start of 1970, in UTC if they have a zone. Throws `ArgumentError` for another family.
  static Keys times(Family family, std::span<const int64_t> counts, std::chrono::nanoseconds unit);
  static Keys times(Family family, std::span<const int32_t> counts, std::chrono::nanoseconds unit);

  /// Days since the start of 1970.
  static Keys dates(std::span<const int32_t> days) {
    return times(Family::kTimestamps, days, std::chrono::days(1));
  }

  /// Compound keys: key i is row i of each column. It is null only if all its parts are. Throws
  /// `ArgumentError` unless there are 1 to 255 columns of values, all of one size.
  static Keys compound(std::span<const Keys> columns);

  /// Key i is `values[indices[i]]`. Throws `ArgumentError` unless the indices are integers in
  /// range.
  /// The result points to both, so neither can be a temporary, as an array that converts would be.
  static Keys dictionary(const Keys& indices, const Keys& values);
  static Keys dictionary(const Keys&& indices, const Keys& values) = delete;
  static Keys dictionary(const Keys& indices, const Keys&& values) = delete;

  static Keys nulls(size_t size) { return {Nulls{}, size, {}}; }

  /// Plain keys of kind `kind`, hashed with `seed`. A filter with another seed refuses them, and so
  /// does one that would have changed them first, as `ignore_case` does.
  static Keys hashed(std::span<const uint64_t> hashes, uint64_t seed, KeyKind kind) {
    return {Hashes{hashes.data(), seed, kind}, hashes.size(), {}};
  }
  /// Keys that a `BatchHasher` has hashed, with the `type()` of its batch.
  static Keys hashed(std::span<const uint64_t> hashes, uint64_t seed, const KeyType& type) {
    return {Hashes{hashes.data(), seed, type.kind(), &type}, hashes.size(), {}};
  }

  /// The same strings, with their type stated. With `Family::kHex`, binary strings are taken as
  /// they are, and all others as digits. The type also decides what is refused: text against binary
  /// values that are not UTF-8, say. These throw `ArgumentError` for keys that are not strings.
  [[nodiscard]] Keys as_text() const { return strings_as(kDeclaredText); }
  [[nodiscard]] Keys as_binary() const { return strings_as(kDeclaredBinary); }
  /// Each string is a UUID, as text or as 16 bytes.
  [[nodiscard]] Keys as_uuids() const { return strings_as(kDeclaredUuids); }

  /// The same keys, where key i is null unless bit `first_bit + i` of `bitmap` is set (lowest bit
  /// first, as in Arrow). A null is never added and never present. Give the columns of a compound
  /// key a bitmap each.
  [[nodiscard]] Keys with_validity(std::span<const uint8_t> bitmap, size_t first_bit = 0) const;

  /// The same 64-bit times, where the least `int64_t` is a null, as NumPy's NaT is.
  [[nodiscard]] Keys with_nat() const;

  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] const Data& data() const { return data_; }
  /// For one column of values.
  [[nodiscard]] Declaration declaration() const { return declaration_; }
  /// Whether these are only hashes, or a `KeySource`, which gives only hashes.
  [[nodiscard]] bool lacks_values() const {
    return std::holds_alternative<Hashes>(data_) || std::holds_alternative<const KeySource*>(data_);
  }
  /// Whether both are views of the very same array of numbers or packed strings, with the same
  /// nulls. That tells of equal keys only while both arrays are alive.
  [[nodiscard]] bool is_same_view(const Keys& other) const;
  /// Those of a compound key, or else these keys alone.
  [[nodiscard]] std::span<const Keys> columns() const {
    const auto* table = std::get_if<Table>(&data_);
    return table != nullptr ? std::span(table->columns, table->column_count) : std::span(this, 1);
  }

  /// Reads up to `Values::kMost` rows of one column of values, before any option applies to them.
  void read(Rows rows, Values& values) const;

  /// Whether any key may be null.
  [[nodiscard]] bool has_validity() const { return validity_ != nullptr || data_has_nulls_; }
  [[nodiscard]] bool has_bitmap() const { return validity_ != nullptr; }

  /// Bit i tells whether key `first + i` is not null, for `count` keys, from 1 to 64.
  [[nodiscard]] uint64_t valid_bits(size_t first, size_t count) const {
    const uint64_t all = ~uint64_t{0} >> (64 - count);
    return has_validity() ? read_validity(first, count) & all : all;
  }

  /// Whether any key is not null. Reads no further than the first such key.
  [[nodiscard]] bool any_valid() const;

  /// The number of keys that are not null.
  [[nodiscard]] size_t valid_count() const { return has_validity() ? count_validity() : size_; }

 private:
  Keys(Data data, size_t size, Declaration declaration)
      : data_(data),
        size_(size),
        declaration_(declaration),
        data_has_nulls_(std::holds_alternative<Nulls>(data)) {}

  static Keys checked_packed(std::span<const uint32_t> offsets, std::span<const char> bytes);
  static Keys checked_packed(std::span<const uint64_t> offsets, std::span<const char> bytes);
  [[nodiscard]] Keys strings_as(Declaration declaration) const;
  [[nodiscard]] size_t count_validity() const;
  [[nodiscard]] uint64_t read_validity(size_t first, size_t count) const;

  Data data_;
  size_t size_;
  const uint8_t* validity_ = nullptr;
  size_t first_bit_ = 0;
  Declaration declaration_;
  bool data_has_nulls_;  // Nulls that the bitmap does not show.
};

}  // namespace bloomline
