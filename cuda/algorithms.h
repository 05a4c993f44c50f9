// What CUB does for this backend. It is slow to compile, so only algorithms.cu includes it.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cuda/runtime.h"

namespace bloomline::cuda {

/// Orders `count` values by their top byte, in one pass. Returns whichever array has the result.
const uint64_t* sort_by_top_byte(uint64_t* values, uint64_t* spare, uint32_t count,
                                 const ScratchPool& scratch, Stream stream);

/// Replaces each value by the sum of those before it.
void exclusive_sum(uint64_t* values, size_t count, const ScratchPool& scratch, Stream stream);

}  // namespace bloomline::cuda
