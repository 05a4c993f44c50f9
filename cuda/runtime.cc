#include "cuda/runtime.h"

#include <cstdint>
#include <map>
#include <mutex>

#include "bloomline/message.h"

namespace bloomline::cuda {
namespace {

const char* reason_for(cudaError_t status) {
  switch (status) {
    case cudaErrorInsufficientDriver:
    case cudaErrorStubLibrary:
      return "there is no NVIDIA driver, or it is older than this build's CUDA; install a current "
             "one, or use the CPU backend";
    case cudaErrorNoDevice:
      return "no NVIDIA GPU is visible; check CUDA_VISIBLE_DEVICES, or use the CPU backend";
    case cudaErrorNoKernelImageForDevice:
      return "this build has no code for the card; add it to CMAKE_CUDA_ARCHITECTURES, or use the "
             "CPU backend";
    case cudaErrorMemoryAllocation:
      return "out of memory; free some, or use a smaller filter or batch";
    default:
      return cudaGetErrorString(status);
  }
}

}  // namespace

// The runtime remembers the last failure. Clear it, or the next library that asks, such as CUB,
// would take it for its own.
void ignore(cudaError_t status) {
  if (status != cudaSuccess) cudaGetLastError();
}

void require(cudaError_t status, std::string_view action) {
  if (status == cudaSuccess) return;
  ignore(status);
  const std::string text =
      message("cannot ", action, ": ", reason_for(status), " (", cudaGetErrorName(status), ")");
  if (status == cudaErrorMemoryAllocation) throw MemoryError(text);
  throw DeviceError(text);
}

OnDevice::OnDevice(int device) {
  require(cudaGetDevice(&before_), "use the GPU");
  ordinal_ = device == kCurrentDevice ? before_ : device;
  if (ordinal_ == before_) return;
  if (const cudaError_t status = cudaSetDevice(ordinal_); status != cudaSuccess) {
    require(status, message("use GPU ", ordinal_));
  }
}

OnDevice::~OnDevice() {
  if (ordinal_ != before_) ignore(cudaSetDevice(before_));
}

cudaError_t drain_and_destroy(cudaStream_t stream) {
  ignore(cudaStreamSynchronize(stream));
  return cudaStreamDestroy(stream);
}

OwnedStream make_stream() {
  cudaStream_t stream = nullptr;
  require(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a CUDA stream");
  return OwnedStream(stream);
}

Event make_event() {
  cudaEvent_t event = nullptr;
  require(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "create a CUDA event");
  return Event(event);
}

PinnedMemory make_pinned(size_t bytes) {
  void* block = nullptr;
  require(cudaMallocHost(&block, bytes), message("pin ", bytes, " bytes of host memory"));
  return PinnedMemory(block);
}

void wait_for(const Event& event, Stream waiter) {
  require(cudaStreamWaitEvent(waiter, event.get(), 0), "order CUDA streams");
}

void record(const Event& event, Stream stream) {
  require(cudaEventRecord(event.get(), stream), "record an event on the CUDA stream");
}

bool has_happened(const Event& event) {
  const cudaError_t status = cudaEventQuery(event.get());
  if (status != cudaErrorNotReady) require(status, "ask after the GPU's work");
  ignore(status);
  return status == cudaSuccess;
}

void finish(Stream stream) { require(cudaStreamSynchronize(stream), "finish the GPU's work"); }

void copy(void* target, const void* source, size_t bytes, Stream stream) {
  if (bytes == 0) return;
  require(cudaMemcpyAsync(target, source, bytes, cudaMemcpyDefault, stream),
          "copy to or from the GPU");
}

void set_to_zero(void* target, size_t bytes, Stream stream) {
  require(cudaMemsetAsync(target, 0, bytes, stream), "clear GPU memory");
}

cudaPointerAttributes locate(const void* address) {
  cudaPointerAttributes attributes{};
  require(cudaPointerGetAttributes(&attributes, address), "find out where an array is");
  return attributes;
}

std::shared_ptr<const ScratchPool> ScratchPool::of(const DeviceInfo& device) {
  static std::mutex mutex;
  static std::map<int, std::weak_ptr<const ScratchPool>> pools;
  const std::lock_guard lock(mutex);
  std::shared_ptr<const ScratchPool> pool = pools[device.ordinal].lock();
  if (!pool) {
    pool.reset(new ScratchPool(device));
    pools[device.ordinal] = pool;
  }
  return pool;
}

ScratchPool::ScratchPool(const DeviceInfo& device) {
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  properties.location.id = device.ordinal;
  cudaMemPool_t pool = nullptr;
  require(cudaMemPoolCreate(&pool, &properties), "create a pool of GPU memory");
  pool_.reset(pool);
  // Keeping more would save large batches an allocation, but leave less for the caller's arrays.
  uint64_t kept_bytes = device.memory_bytes / 16;
  require(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept_bytes),
          "set up a pool of GPU memory");
}

void* ScratchPool::allocate(size_t bytes, Stream stream) const {
  void* block = nullptr;
  require(cudaMallocFromPoolAsync(&block, bytes, pool_.get(), stream),
          "allocate scratch memory on the GPU");
  return block;
}

}  // namespace bloomline::cuda
