// What the system gives this process to work with.
#pragma once

#include <cstdint>

namespace bloomline {

/// The number of cores that this process may use, given its affinity and its container's quota.
unsigned available_threads();

/// The most memory that this process may use, in bytes: the machine's, or its container's limit if
/// that is less. It does not tell how much is free now.
uint64_t available_memory();

struct alignas(8) Caches {  // Aligned so that it can be atomic.
  uint32_t level2_bytes;
  uint32_t level3_bytes;

  static Caches of_this_machine();
};

}  // namespace bloomline
