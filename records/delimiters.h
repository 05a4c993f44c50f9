// Finding where lines and fields end, with SIMD.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace bloomline::records {

/// `ends` needs this many spare entries, which the calls below may overwrite.
inline constexpr size_t kEndsSlack = 64;

/// Writes the offset after each line feed of `text` to `ends`, until either runs out, and returns
/// their number.
size_t find_line_ends(std::string_view text, std::span<uint32_t> ends);

size_t count_line_ends(std::string_view text);

// The next two take whole rows of a table. A quote is *in its place* if it opens a field, closes
// one, or is doubled within one, as RFC 4180 says. A row with any other quote needs the slower
// `Row`.

/// Whether every quote is in its place, and no field in quotes holds a line feed.
bool are_lines_rows(std::string_view text, char separator);

/// Writes the offset after each separator and line feed to `ends`, which has `kEndsSlack` more
/// places than `text` has bytes, and returns their number. With `has_quoting` it skips those within
/// quotes, and returns nothing unless every quote is in its place.
std::optional<size_t> find_field_ends(std::string_view text, char separator, bool has_quoting,
                                      std::span<uint32_t> ends);

/// Copies a row of one line, whose quotes are in their places, to `out` without any quotes. Returns
/// the copy, or nothing if a field needs its quotes for a separator or a doubled quote. It may read
/// and write `kEndsSlack` bytes more than the line has.
std::optional<std::string_view> drop_needless_quotes(std::string_view line, char separator,
                                                     char* out);

}  // namespace bloomline::records
