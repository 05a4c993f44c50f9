// Sizes in bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace bloomline::records {

inline constexpr size_t kKiB = size_t{1} << 10;
inline constexpr size_t kMiB = size_t{1} << 20;
inline constexpr size_t kGiB = size_t{1} << 30;

/// As in "512 B" or "1.5 GiB".
std::string format_size(uint64_t bytes);

}  // namespace bloomline::records
