// Sizes and counts, as people write them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace bloomline::cli {

inline constexpr size_t kKiB = size_t{1} << 10;
inline constexpr size_t kMiB = size_t{1} << 20;
inline constexpr size_t kGiB = size_t{1} << 30;

/// Reads "65536", "64K", "1.5G" or "256MiB". The suffixes are powers of 1024.
std::optional<uint64_t> parse_size(std::string_view text);

/// Reads "2500000", "2,500,000", "2.5e6" or "2.5M". The suffixes are powers of 1000.
std::optional<uint64_t> parse_count(std::string_view text);

/// As in "512 B" or "1.5 GiB".
std::string format_size(uint64_t bytes);

}  // namespace bloomline::cli
