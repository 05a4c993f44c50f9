// A batch of keys, wherever and however the caller stores them.
#pragma once

#include <bit>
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
#include "bloomline/spec.h"

namespace bloomline {

/// Strings laid end to end, as Arrow stores them: string i is `bytes[offsets[i], offsets[i + 1])`.
template <class Offset>
struct PackedStrings {
  const Offset* offsets;
  const char* bytes;

  BLOOMLINE_HOST_DEVICE const char* data(size_t i) const { return bytes + offsets[i]; }
  BLOOMLINE_HOST_DEVICE size_t size(size_t i) const { return offsets[i + 1] - offsets[i]; }
  std::string_view operator[](size_t i) const { return {data(i), size(i)}; }
};

/// Keys that `hash_keys` or `spec::hash` has already hashed.
struct Hashes {
  const uint64_t* values;
  uint64_t seed;
  KeyKind kind;
};

/// Implement this to pass keys in a layout of your own, without copying them.
class KeySource {
 public:
  virtual ~KeySource() = default;

  [[nodiscard]] virtual KeyKind kind() const = 0;

  /// Writes `spec::hash` of the keys from number `first` on. Called from several threads at once,
  /// for short runs, in any order. A null's hash is ignored.
  virtual void hash(size_t first, uint64_t seed, std::span<uint64_t> hashes) const noexcept = 0;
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

/// Throws `ArgumentError` unless a validity bitmap has `key_count` bits from `first_bit` on.
void check_validity_size(size_t key_count, size_t bitmap_bytes, size_t first_bit);

/// A view of a batch. It owns nothing, so the arrays behind it must outlive it.
class Keys {
 public:
  using Data =
      std::variant<const int8_t*, const int16_t*, const int32_t*, const int64_t*, const uint8_t*,
                   const uint16_t*, const uint32_t*, const uint64_t*, const float*, const double*,
                   const std::string_view*, const std::string*, PackedStrings<uint32_t>,
                   PackedStrings<uint64_t>, Hashes, const KeySource*>;

  /// Any contiguous range of numbers. That includes `uint8_t`: bytes that are one key, such as a
  /// digest, go in a `std::string_view`.
  template <Array Range, Number T = std::ranges::range_value_t<Range>>
  Keys(const Range& numbers)
      : data_(reinterpret_cast<const FixedWidth<T>*>(std::ranges::data(numbers))),
        size_(std::ranges::size(numbers)) {}

  /// Any contiguous range of `std::string_view` or `std::string`.
  template <Array Range>
  requires OneOf<std::ranges::range_value_t<Range>, std::string_view, std::string> Keys(
      const Range& strings)
      : data_(std::ranges::data(strings)), size_(std::ranges::size(strings)) {}

  Keys(const KeySource& source, size_t size) : data_(&source), size_(size) {}

  /// Strings laid end to end, with one more offset (of 32 or 64 bits) than there are strings.
  /// Throws `ArgumentError` unless the offsets ascend and stay within `bytes`.
  template <Array Range, std::integral Offset = std::ranges::range_value_t<Range>>
  static Keys packed(const Range& offsets, std::span<const char> bytes) {
    using Unsigned = FixedWidth<std::make_unsigned_t<Offset>>;
    const auto* first = reinterpret_cast<const Unsigned*>(std::ranges::data(offsets));
    return checked_packed(std::span(first, std::ranges::size(offsets)), bytes);
  }

  /// Keys of kind `kind`, hashed with `seed`. A filter with another seed refuses them.
  static Keys hashed(std::span<const uint64_t> hashes, uint64_t seed, KeyKind kind) {
    return {Hashes{hashes.data(), seed, kind}, hashes.size()};
  }

  /// The same keys, where key i is null unless bit `first_bit + i` of `bitmap` is set (lowest bit
  /// first, as in Arrow). A null is never added and never present.
  [[nodiscard]] Keys with_validity(std::span<const uint8_t> bitmap, size_t first_bit = 0) const;

  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] const Data& data() const { return data_; }
  [[nodiscard]] bool has_validity() const { return validity_ != nullptr; }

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
  Keys(Data data, size_t size) : data_(data), size_(size) {}

  static Keys checked_packed(std::span<const uint32_t> offsets, std::span<const char> bytes);
  static Keys checked_packed(std::span<const uint64_t> offsets, std::span<const char> bytes);
  [[nodiscard]] size_t count_validity() const;
  [[nodiscard]] uint64_t read_validity(size_t first, size_t count) const;

  Data data_;
  size_t size_;
  const uint8_t* validity_ = nullptr;
  size_t first_bit_ = 0;
};

}  // namespace bloomline
