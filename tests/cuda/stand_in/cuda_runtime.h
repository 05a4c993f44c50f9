// Takes the place of CUDA's header, so that the backend's own sources, kernels included, compile
// for the host. It has only what they use, and is stricter than a card wherever it can be:
//
//   - Work on a stream does not start until something waits for it, so a missing wait is wrong
//     every time, not now and then.
//   - New memory is garbage, and AddressSanitizer reports a host access to device memory.
//   - A shuffle or ballot that not all 32 lanes reach, on the same line, ends the program.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>

// NOLINTBEGIN(readability-identifier-naming, bugprone-reserved-identifier): CUDA's names.

#define __global__
#define __device__
#define __launch_bounds__(...)

enum cudaError_t {
  cudaSuccess,
  cudaErrorInvalidValue,
  cudaErrorMemoryAllocation,
  cudaErrorInvalidConfiguration,
  cudaErrorStubLibrary,
  cudaErrorInsufficientDriver,
  cudaErrorNoDevice,
  cudaErrorInvalidDevice,
  cudaErrorNoKernelImageForDevice,
  cudaErrorInvalidResourceHandle,
  cudaErrorNotReady,
  cudaErrorLaunchFailure,
};
enum cudaMemoryType { cudaMemoryTypeUnregistered, cudaMemoryTypeHost, cudaMemoryTypeDevice };
enum {
  cudaStreamNonBlocking,
  cudaEventDisableTiming,
  cudaMemcpyDefault,
  cudaMemAllocationTypePinned,
  cudaMemLocationTypeDevice,
  cudaMemPoolAttrReleaseThreshold,
};

using cudaStream_t = struct CUstream_st*;
using cudaEvent_t = struct CUevent_st*;
using cudaMemPool_t = struct CUmemPoolHandle_st*;

struct dim3 {
  unsigned x = 1;
};
struct alignas(16) ulonglong2 {
  unsigned long long x, y;
};
struct cudaLaunchConfig_t {
  dim3 gridDim;
  dim3 blockDim;
  cudaStream_t stream;
};
struct cudaFuncAttributes {};
struct cudaPointerAttributes {
  cudaMemoryType type;
  int device;
};
struct cudaDeviceProp {
  const char* name;
  size_t totalGlobalMem;
  int l2CacheSize;
  int multiProcessorCount;
};
struct cudaMemPoolProps {
  int allocType;
  struct {
    int type;
    int id;
  } location;
};

extern "C" {

cudaError_t cudaGetLastError();
const char* cudaGetErrorName(cudaError_t status);
const char* cudaGetErrorString(cudaError_t status);

cudaError_t cudaGetDevice(int* device);
cudaError_t cudaSetDevice(int device);
cudaError_t cudaDeviceSynchronize();
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device);

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags);
cudaError_t cudaStreamDestroy(cudaStream_t stream);
cudaError_t cudaStreamSynchronize(cudaStream_t stream);
cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags);
cudaError_t cudaLaunchHostFunc(cudaStream_t stream, void (*function)(void*), void* argument);
cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags);
cudaError_t cudaEventDestroy(cudaEvent_t event);
cudaError_t cudaEventQuery(cudaEvent_t event);
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream);

cudaError_t cudaMalloc(void** block, size_t bytes);
cudaError_t cudaFree(void* block);
cudaError_t cudaMallocHost(void** block, size_t bytes);
cudaError_t cudaFreeHost(void* block);
cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties);
cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, int attribute, void* value);
cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool);
cudaError_t cudaMallocFromPoolAsync(void** block, size_t bytes, cudaMemPool_t pool,
                                    cudaStream_t stream);
cudaError_t cudaFreeAsync(void* block, cudaStream_t stream);
cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* address);
cudaError_t cudaMemcpyAsync(void* target, const void* source, size_t bytes, int direction,
                            cudaStream_t stream);
cudaError_t cudaMemsetAsync(void* target, int value, size_t bytes, cudaStream_t stream);

}  // extern "C"

namespace stand_in {

/// Puts device work on a stream.
cudaError_t enqueue(cudaStream_t stream, std::function<void()> work);
/// The same for a grid, each of whose threads calls `thread`.
cudaError_t launch(const cudaLaunchConfig_t& config, std::function<void()> thread);
cudaError_t check_kernel_image();

/// Calls `thread` for each thread of the blocks from `first_block` on, a warp at a time.
void run_grid(const cudaLaunchConfig_t& config, unsigned first_block,
              const std::function<void()>& thread);
/// Waits for all lanes of the warp, and returns their 32 values.
const uint64_t* exchange(unsigned lane_mask, uint64_t value, int source_line);

}  // namespace stand_in

template <class Kernel>
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* /*attributes*/, Kernel /*kernel*/) {
  return stand_in::check_kernel_image();
}

template <class... Parameters, class... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, void (*kernel)(Parameters...),
                               const Arguments&... arguments) {
  return stand_in::launch(*config, [=] { kernel(arguments...); });
}

inline dim3 threadIdx, blockIdx, gridDim;

template <class T>
T __shfl_sync(unsigned lanes, T value, unsigned source, unsigned width,
              int line = __builtin_LINE()) {
  const unsigned group = threadIdx.x % 32 / width * width;
  return static_cast<T>(stand_in::exchange(lanes, value, line)[group + source % width]);
}

template <class T>
T __shfl_xor_sync(unsigned lanes, T value, unsigned distance, int line = __builtin_LINE()) {
  return static_cast<T>(stand_in::exchange(lanes, value, line)[(threadIdx.x % 32) ^ distance]);
}

inline unsigned __ballot_sync(unsigned lanes, bool vote, int line = __builtin_LINE()) {
  // Each lane offers its vote in its own place, and the word after theirs is the union.
  return static_cast<unsigned>(
      stand_in::exchange(lanes, uint64_t{vote} << (threadIdx.x % 32), line)[32]);
}

// One lane runs at a time.
inline void atomicOr(unsigned long long* word, unsigned long long bits) { *word |= bits; }
inline void atomicAdd(unsigned long long* word, unsigned long long value) { *word += value; }

inline int __popc(unsigned bits) { return std::popcount(bits); }
inline int __popcll(unsigned long long bits) { return std::popcount(bits); }

template <class T>
T __ldg(const T* address) {
  return *address;
}
template <class T>
T __ldcs(const T* address) {
  return *address;
}

// NOLINTEND(readability-identifier-naming, bugprone-reserved-identifier)
