#include <cstdint>

#include "bloomline/cuda_memory.h"
#include "bloomline/message.h"
#include "cuda/kernels.h"
#include "cuda/runtime.h"

namespace bloomline::cuda {

bool available(int device) {
  try {
    device_info(device);
    return true;
  } catch (const Error&) {
    return false;
  }
}

DeviceInfo device_info(int device) {
  const OnDevice on_device(device);
  require_kernels();
  cudaDeviceProp properties{};
  require(cudaGetDeviceProperties(&properties, on_device.ordinal()), "describe the GPU");
  return {.ordinal = on_device.ordinal(),
          .name = properties.name,
          .memory_bytes = properties.totalGlobalMem,
          .l2_bytes = static_cast<size_t>(properties.l2CacheSize),
          .multiprocessors = static_cast<unsigned>(properties.multiProcessorCount)};
}

DeviceBuffer::DeviceBuffer(size_t count, size_t element_bytes, int device) {
  const OnDevice on_device(device);
  device_ = on_device.ordinal();
  if (__builtin_mul_overflow(count, element_bytes, &size_)) {
    throw MemoryError(message("cannot allocate ", count, " elements of ", element_bytes,
                              " bytes: no memory is that large"));
  }
  if (size_ == 0) return;
  void* block = nullptr;
  require(cudaMalloc(&block, size_), message("allocate ", size_, " bytes on GPU ", device_));
  block_.reset(block);
}

void DeviceBuffer::Release::operator()(void* block) const { ignore(cudaFree(block)); }

void DeviceBuffer::copy_from_host(const void* source, Stream stream) {
  const OnDevice on_device(device_);
  copy(get(), source, size_bytes(), stream);
  finish(stream);
}

void DeviceBuffer::copy_to_host(void* target, Stream stream) const {
  const OnDevice on_device(device_);
  copy(target, get(), size_bytes(), stream);
  finish(stream);
}

}  // namespace bloomline::cuda
