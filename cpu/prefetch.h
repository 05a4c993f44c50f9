// Asking for memory before it is needed.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

namespace bloomline::cpu {

/// Starts to load the cache line `bytes` past `base`. That may lie outside any array: a prefetch
/// never faults, and the sum is formed as an integer.
[[gnu::always_inline]] inline void prefetch(const void* base, size_t bytes = 0) {
  __builtin_prefetch(std::bit_cast<const void*>(std::bit_cast<uintptr_t>(base) + bytes));
}

}  // namespace bloomline::cpu
