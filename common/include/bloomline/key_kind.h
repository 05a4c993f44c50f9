// One key in C++, and the one-word summary of what a filter holds. key_type.h has the full rules.
#pragma once

#include <concepts>
#include <cstdint>
#include <span>
#include <string_view>

#include "bloomline/spec.h"

namespace bloomline {

/// What a filter or a set holds, in a word. The kinds from `kBytes` to `kLargeFloats` are called
/// plain: `spec::hash` takes such keys as they are.
enum class KeyKind : uint8_t {
  kNone = 0,         ///< No key yet.
  kBytes = 1,        ///< Bytes or UTF-8 text.
  kIntegers = 2,     ///< Numbers, some of an integer or decimal type.
  kFloats = 3,       ///< Floats alone, none of them large.
  kLargeFloats = 4,  ///< Floats, some of which may be rounded integers (`spec::is_large_float`).
  kTimestamps,
  kZonedTimestamps,
  kDurations,
  kTimesOfDay,
  kUuids,
  kHex,
  kCompound,  ///< Several columns.
};

constexpr bool is_plain(KeyKind kind) {
  return kind >= KeyKind::kBytes && kind <= KeyKind::kLargeFloats;
}

/// The name in lower case, as in "large floats".
std::string_view to_string(KeyKind kind);

/// One key: a number, or anything that converts to a `std::string_view`.
template <class T>
concept Key = Number<T> ||
    (std::convertible_to<const T&, std::string_view> && !std::same_as<T, std::nullptr_t>);

/// The number or the `std::string_view` that a key is.
template <Key T>
using OneKey = std::conditional_t<Number<T>, T, std::string_view>;

/// An array of bytes, such as a digest, as one key.
inline std::string_view as_key(std::span<const unsigned char> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

template <Key T>
BLOOMLINE_HOST_DEVICE KeyKind kind_of(const T& key) {
  if constexpr (std::floating_point<T>) {
    return spec::is_large_float(key) ? KeyKind::kLargeFloats : KeyKind::kFloats;
  } else {
    return std::integral<T> ? KeyKind::kIntegers : KeyKind::kBytes;
  }
}

}  // namespace bloomline
