// What --memory is when it is not given.
#pragma once

#include <algorithm>
#include <cstdint>

#include "cli/records.h"

namespace bloomline::cli {

/// 1 GiB, or half of what the machine or the container has if that is less, but at least `least`.
/// The other half is for the rest of a pipeline, and for pages that are yet to be written out.
constexpr uint64_t default_memory(uint64_t available, uint64_t least) {
  return std::clamp<uint64_t>(available / 2, least, kGiB);
}

}  // namespace bloomline::cli
