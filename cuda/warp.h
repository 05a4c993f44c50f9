// How kernels are launched, and how their warps walk a batch.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "cuda/kernels.h"
#include "cuda/runtime.h"

namespace bloomline::cuda {

inline constexpr unsigned kBlockThreads = 256;
inline constexpr unsigned kAllLanes = 0xffffffff;

enum class Grid {
  /// A thread for each item, so that the device takes the items nearly in order.
  kInOrder,
  /// A limited number of blocks, each of which loops over many items. Fewer blocks mean fewer
  /// atomic adds to a total.
  kResident,
};

template <class... Parameters, class... Arguments>
void launch(const Queue& queue, Grid grid, size_t items, void (*kernel)(Parameters...),
            const Arguments&... arguments) {
  // About eight times the blocks that run at once. With fewer, much of the card would idle while
  // the last ones finish.
  constexpr size_t kResidentBlocksPerMultiprocessor = 64;
  constexpr size_t kMostBlocks = 0x7fffffff;
  if (items == 0) return;
  const size_t limit = grid == Grid::kResident
                           ? kResidentBlocksPerMultiprocessor * queue.multiprocessors
                           : kMostBlocks;
  cudaLaunchConfig_t config{};
  config.gridDim = dim3{static_cast<unsigned>(std::min((items - 1) / kBlockThreads + 1, limit))};
  config.blockDim = dim3{kBlockThreads};
  config.stream = queue.stream;
  require(cudaLaunchKernelEx(&config, kernel, arguments...), "launch a kernel");
}

__device__ inline unsigned lane() { return threadIdx.x % kWarpLanes; }

/// Calls `work(item)` for this thread's share of [0, items). The lanes of a warp have consecutive
/// items and always come together, as shuffles and ballots need: at the end some get an `item` that
/// is past the last.
template <class Work>
__device__ void for_each_tile(size_t items, const Work& work) {
  const size_t stride = size_t{gridDim.x} * kBlockThreads;
  for (size_t item = size_t{blockIdx.x} * kBlockThreads + threadIdx.x; item - lane() < items;
       item += stride) {
    work(item);
  }
}

// CUDA's atomics take `unsigned long long`, which is not the type that `uint64_t` names.
__device__ inline void atomic_or(uint64_t* word, uint64_t bits) {
  atomicOr(reinterpret_cast<unsigned long long*>(word), bits);
}

/// Adds every lane's `count` to `total`, with one atomic.
__device__ inline void add_to_total(uint64_t* total, uint64_t count) {
  for (unsigned distance = kWarpLanes / 2; distance > 0; distance /= 2) {
    count += __shfl_xor_sync(kAllLanes, count, distance);
  }
  if (lane() == 0) atomicAdd(reinterpret_cast<unsigned long long*>(total), count);
}

}  // namespace bloomline::cuda
