// What Bloomline is, and what it uses of the machine that it runs on.
#pragma once

#include <string_view>
#include <vector>

#include "bloomline/system.h"

namespace bloomline {

/// The release, as in "1.2.3".
std::string_view version();

/// The SIMD targets that this processor can run, best first: some of "avx512", "avx2", "sse4" and
/// "neon", then "scalar". All give the same bits.
std::vector<std::string_view> simd_targets();

/// The target in use: the best one, unless `set_simd_target` or the environment variable
/// BLOOMLINE_SIMD names another.
std::string_view simd_target();

/// Switches the whole process to a target. Throws `ArgumentError` if it is not in `simd_targets()`.
void set_simd_target(std::string_view name);

/// A batch of millions of keys may take scratch memory: at most the filter's own size or 64 MiB,
/// whichever is more. The process keeps the last such block for the next batch, and lets the system
/// take it back when memory runs short. This returns it at once.
void release_scratch_memory();

}  // namespace bloomline
