// Takes the place of CUB's header of this name.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>

namespace cub {

template <class T>
struct DoubleBuffer {
  DoubleBuffer(T* current, T* alternate) : arrays{current, alternate} {}
  T* Current() const { return arrays[0]; }

  T* arrays[2];
};

struct DeviceRadixSort {
  /// Only for bits that reach the top.
  template <class T>
  static cudaError_t SortKeys(void* room, size_t& bytes, DoubleBuffer<T>& keys, size_t count,
                              int begin_bit, int /*end_bit*/, cudaStream_t stream) {
    bytes = 1;
    if (room == nullptr) return cudaSuccess;
    std::swap(keys.arrays[0], keys.arrays[1]);
    return stand_in::enqueue(stream, [=, from = keys.arrays[1], to = keys.arrays[0]] {
      *static_cast<char*>(room) = 0;
      std::stable_sort(to, std::copy_n(from, count, to),
                       [=](T a, T b) { return a >> begin_bit < b >> begin_bit; });
      std::fill_n(from, count, T{0});  // CUB promises nothing of the other array.
    });
  }
};

}  // namespace cub
