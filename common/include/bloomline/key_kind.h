// What sort of keys a filter or a batch holds, and which sorts may meet.
#pragma once

#include <concepts>
#include <cstdint>
#include <string_view>

#include "bloomline/spec.h"

namespace bloomline {

/// The values are part of the file format.
enum class KeyKind : uint8_t {
  kNone = 0,         ///< No key yet.
  kBytes = 1,        ///< Bytes or UTF-8 text.
  kIntegers = 2,     ///< Numbers, some of an integer type.
  kFloats = 3,       ///< Floats alone, none of them large. These match any other numbers.
  kLargeFloats = 4,  ///< Floats, some of which may be rounded integers (`spec::is_large_float`).
};

/// "none", "bytes", "integers", "floats" or "large floats".
std::string_view to_string(KeyKind kind);

/// The kind of a filter that holds keys of both kinds. Throws `KeyKindError` where one kind could
/// silently miss the other: bytes against numbers, and integers against large floats.
KeyKind combine(KeyKind held, KeyKind given);

/// One key: a number, or anything that converts to a `std::string_view`.
template <class T>
concept Key = Number<T> ||
    (std::convertible_to<const T&, std::string_view> && !std::same_as<T, std::nullptr_t>);

template <Key T>
BLOOMLINE_HOST_DEVICE KeyKind kind_of(const T& key) {
  if constexpr (std::floating_point<T>) {
    return spec::is_large_float(key) ? KeyKind::kLargeFloats : KeyKind::kFloats;
  } else {
    return std::integral<T> ? KeyKind::kIntegers : KeyKind::kBytes;
  }
}

}  // namespace bloomline
