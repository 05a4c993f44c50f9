// The pretend machine behind the stand-in runtime, for tests to set up and to inspect.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>

namespace stand_in {

inline constexpr int kDeviceCount = 2;

struct Machine {
  // So small that batches of a test's size go round the grid, and filters outgrow the cache.
  int multiprocessors = 1;
  int l2_bytes = 4096;
  size_t memory_bytes = SIZE_MAX;

  /// What every call that can fail returns, unless it is `cudaSuccess`.
  cudaError_t driver = cudaSuccess;
  bool has_kernel_image = true;
  /// The call that can fail with this number, counted from 1, does.
  size_t failing_call = 0;
  /// Kernels skip the blocks before this one, so that the far end of a huge batch is in reach.
  unsigned first_block = 0;

  // What the runtime has seen.
  size_t calls = 0;
  size_t launches = 0;
  size_t pinned_allocations = 0;
  size_t pools = 0;
  uint64_t pool_kept_bytes = 0;
};

/// Change it only while no other thread is in the runtime.
inline Machine machine;

/// Does all pending work, and returns the number of blocks, streams, events and pools left.
size_t live_resources();

}  // namespace stand_in
