// The limits and sizes that Linux publishes as text under /proc and /sys. Where a file is missing,
// as on other systems, there is no limit. `root` is "/" except in tests.
#pragma once

#include <cstdint>
#include <filesystem>

namespace bloomline {

constexpr uint64_t kNoLimit = UINT64_MAX;

/// The tightest CPU quota of this process's control group and of those above it, in cores, rounded
/// up. A container sees all of its host's cores, even if it is allowed the time of a few.
uint64_t control_group_cores(const std::filesystem::path& root);

/// The tightest memory limit of this process's control group and of those above it, in bytes.
uint64_t control_group_memory(const std::filesystem::path& root);

/// The size in bytes of the first core's data cache at `level`, or 0 if it is not listed.
uint64_t listed_cache_bytes(const std::filesystem::path& root, unsigned level);

}  // namespace bloomline
