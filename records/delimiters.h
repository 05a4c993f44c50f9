// Finding where lines and fields end, with SIMD.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace bloomline::records {

/// The calls below may leave this many places of `ends` unused, and overwrite them.
inline constexpr size_t kEndsSlack = 64;

/// Writes the offset after each line feed of `text` to `ends`, until either runs out, and returns
/// their number.
size_t find_line_ends(std::string_view text, std::span<uint32_t> ends);

size_t count_line_ends(std::string_view text);

// The next two take whole rows of a table. A quote is *in its place* if it opens a field, closes
// one, or is doubled within one, as RFC 4180 says. Only `Row` can read a row with any other quote.

/// Whether every quote is in its place, and no field in quotes holds a line feed.
bool are_lines_rows(std::string_view text, char separator);

/// Writes the offset after each separator and line feed to `ends`, which has `kEndsSlack` more
/// places than `text` has bytes, and returns their number. With `has_quoting` it skips those within
/// quotes, and returns nothing unless every quote is in its place.
std::optional<size_t> find_field_ends(std::string_view text, char separator, bool has_quoting,
                                      std::span<uint32_t> ends);

}  // namespace bloomline::records
