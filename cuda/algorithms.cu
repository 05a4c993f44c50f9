#include "cuda/algorithms.h"

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

namespace bloomline::cuda {
namespace {

// A CUB algorithm is called twice: to learn how much room it needs, then with that room.
template <class Algorithm>
void run(std::string_view action, const ScratchPool& scratch, Stream stream,
         const Algorithm& algorithm) {
  size_t bytes = 0;
  require(algorithm(nullptr, bytes), action);
  const auto room = scratch.take<std::byte>(bytes, stream);
  require(algorithm(room.get(), bytes), action);
}

}  // namespace

const uint64_t* sort_by_top_byte(uint64_t* values, uint64_t* spare, uint32_t count,
                                 const ScratchPool& scratch, Stream stream) {
  cub::DoubleBuffer<uint64_t> arrays(values, spare);
  run("partition the keys", scratch, stream, [&](void* room, size_t& bytes) {
    return cub::DeviceRadixSort::SortKeys(room, bytes, arrays, count, 56, 64, stream);
  });
  return arrays.Current();
}

void exclusive_sum(uint64_t* values, size_t count, const ScratchPool& scratch, Stream stream) {
  run("compact the hits", scratch, stream, [&](void* room, size_t& bytes) {
    return cub::DeviceScan::ExclusiveSum(room, bytes, values, count, stream);
  });
}

}  // namespace bloomline::cuda
