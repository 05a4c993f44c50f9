// Turning strings into keys: folding case, trimming, and parsing UUIDs and hex.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "bloomline/key_type.h"
#include "bloomline/values.h"

namespace bloomline {

bool is_ascii(std::string_view bytes);
bool is_utf8(std::string_view bytes);

/// The start of a string in quotes, for a message. Bytes that would not print show as in "\xff".
std::string excerpt_of(std::string_view bytes);

/// Whether `to_keys` would change any string.
inline bool changes_strings(ColumnType type, TextOptions text) {
  return type.parses_text() || (type.family == Family::kBytes && text.any());
}

/// Changes each string to the key that it stands for in a column of this type. Returns the position
/// of the first string that is no UUID or hex key of the type's length, and leaves such strings
/// empty.
std::optional<size_t> to_keys(Values& values, ColumnType type, TextOptions text);

/// The length in bytes of the hex key that a string would be, or 0 if no hex key is that long.
uint16_t hex_bytes_of(const Value& value, TextOptions text);

/// Throws the error for a string that `to_keys` could not parse, with its row.
[[noreturn]] void throw_malformed(const Value& value, size_t row, ColumnType type,
                                  TextOptions text);

}  // namespace bloomline
