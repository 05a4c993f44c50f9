// Finding line feeds, with SIMD.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace bloomline::records {

/// `find_line_ends` may leave this many places of `ends` unused, and overwrite them.
inline constexpr size_t kLineEndsSlack = 64;

/// Writes the offset after each line feed of `text` to `ends`, until either runs out, and returns
/// their number.
size_t find_line_ends(std::string_view text, std::span<uint32_t> ends);

size_t count_line_ends(std::string_view text);

}  // namespace bloomline::records
