// Turning strings into keys: folding case, trimming, and the errors of UUIDs and hex.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "bloomline/key_type.h"
#include "bloomline/values.h"

namespace bloomline {

constexpr bool is_ascii_space(char byte) { return byte == ' ' || (byte >= '\t' && byte <= '\r'); }
bool is_ascii(std::string_view bytes);
bool is_utf8(std::string_view bytes);

/// The start of a string in quotes, for a message. Bytes that would not print show as in "\xff".
std::string excerpt_of(std::string_view bytes);

/// The text with its case folded and its ends trimmed, as far as the options say and as
/// Unicode 15.0 defines them. Bytes that are not UTF-8 stay as they are.
std::string_view apply_options(std::string_view text, TextOptions options, Arena& arena);

/// Whether the keys of such a column are other than the strings that it is given.
inline bool changes_strings(ColumnType type, TextOptions text) {
  return type.parses_text() || (type.family == Family::kBytes && text.any());
}

/// The length in bytes of the hex key that a string would be, or 0 if no hex key is that long.
uint16_t hex_bytes_of(const Value& value, TextOptions text);

/// Throws the error for a string that is no UUID or hex key of this type, with its row.
[[noreturn]] void throw_malformed(const Value& value, size_t row, ColumnType type,
                                  TextOptions text);

}  // namespace bloomline
