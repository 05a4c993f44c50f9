// Takes the place of CUB's header of this name.
#pragma once

#include <cuda_runtime.h>

#include <utility>

namespace cub {

struct DeviceScan {
  template <class T>
  static cudaError_t ExclusiveSum(void* room, size_t& bytes, T* values, size_t count,
                                  cudaStream_t stream) {
    bytes = 1;
    if (room == nullptr) return cudaSuccess;
    return stand_in::enqueue(stream, [=] {
      *static_cast<char*>(room) = 0;
      T sum = 0;
      for (size_t i = 0; i < count; ++i) sum += std::exchange(values[i], sum);
    });
  }
};

}  // namespace cub
