// Not for users: asking for memory before it is needed.
//
// The addresses may lie outside any array: a prefetch never faults, and they are formed as
// integers.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

#include "bloomline/spec.h"

namespace bloomline {

/// Starts to load the cache line `bytes` past `base`.
[[gnu::always_inline]] inline void prefetch(const void* base, size_t bytes = 0) {
  __builtin_prefetch(std::bit_cast<const void*>(std::bit_cast<uintptr_t>(base) + bytes));
}

/// Starts to load `bytes` bytes from `start` on.
[[gnu::always_inline]] inline void prefetch_all(const void* start, size_t bytes) {
  for (size_t byte = 0; byte < bytes; byte += sizeof(Line)) prefetch(start, byte);
}

/// For an array that is read in order, `bytes` at a time: starts to load a later piece of that size
/// into the L2 cache. The processor's own prefetcher stops at each 4 KiB, and during other work.
[[gnu::always_inline]] inline void prefetch_later_rows(const void* start, size_t bytes) {
  constexpr size_t kBytesAhead = 16 << 10;
  const uintptr_t later = std::bit_cast<uintptr_t>(start) + kBytesAhead;
  for (size_t byte = 0; byte < bytes; byte += sizeof(Line)) {
    __builtin_prefetch(std::bit_cast<const void*>(later + byte), 0, 2);
  }
}

}  // namespace bloomline
