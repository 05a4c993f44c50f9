// What the machine does with no filter in the way.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "measure/report.h"

namespace bloomline::bench {

/// On one thread: reading the keys, and one prefetched read of a random line for each, out of
/// `filter_bytes`. Only a strategy that orders its reads can beat the second.
std::vector<measure::Contender> ceilings(std::span<const uint64_t> keys, size_t filter_bytes);

}  // namespace bloomline::bench
