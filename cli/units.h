// Sizes and counts, as people write them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "cli/records.h"

namespace bloomline::cli {

/// Reads "65536", "64K", "1.5G" or "256MiB". The suffixes are powers of 1024.
std::optional<uint64_t> parse_size(std::string_view text);

/// Reads "2500000", "2,500,000", "2.5e6" or "2.5M". The suffixes are powers of 1000.
std::optional<uint64_t> parse_count(std::string_view text);

}  // namespace bloomline::cli
