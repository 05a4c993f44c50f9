// The stand-in's streams, events and memory.
#include <cuda_runtime.h>
#include <sanitizer/asan_interface.h>
#include <sys/mman.h>

#include <cstdlib>
#include <cstring>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <utility>
#include <vector>

#include "tests/cuda/stand_in/machine.h"

// NOLINTBEGIN(readability-identifier-naming): CUDA's names.

struct CUstream_st {
  int device = 0;
  std::deque<std::function<void()>> pending;
  size_t done = 0;

  [[nodiscard]] size_t end() const { return done + pending.size(); }

  void run_until(size_t position) {
    while (done < position) {
      const std::function<void()> work = std::move(pending.front());
      pending.pop_front();
      ++done;
      work();
    }
  }
};

struct CUevent_st {
  int device = 0;
  cudaStream_t stream = nullptr;
  size_t position = 0;
};

struct CUmemPoolHandle_st {
  int device = 0;
};

namespace stand_in {
namespace {

// Blocks from this size on are mapped, and take up room only where they are touched.
constexpr size_t kHugeBytes = size_t{64} << 20;

struct Block {
  size_t bytes;
  cudaPointerAttributes place;

  [[nodiscard]] bool guarded() const {
    return place.type == cudaMemoryTypeDevice && bytes < kHugeBytes;
  }
};

std::mutex mutex;
std::map<const char*, Block> blocks;
// Each device's default stream comes first. None is ever removed, since events may refer to it.
std::deque<CUstream_st> streams{{.device = 0, .pending = {}}, {.device = 1, .pending = {}}};
std::set<const void*> handles;
thread_local int current_device = 0;
thread_local cudaError_t last_error = cudaSuccess;

bool are_devices_hidden() {
  static const char* const visible = std::getenv("CUDA_VISIBLE_DEVICES");
  return visible != nullptr && *visible == '\0';
}

// Every call that can fail goes through here.
template <class Body>
cudaError_t call(const Body& body, cudaError_t failure = cudaErrorLaunchFailure) {
  const std::lock_guard lock(mutex);
  const cudaError_t status = machine.driver != cudaSuccess             ? machine.driver
                             : are_devices_hidden()                    ? cudaErrorNoDevice
                             : ++machine.calls == machine.failing_call ? failure
                                                                       : body();
  if (status != cudaSuccess) last_error = status;
  return status;
}

CUstream_st& resolve(cudaStream_t stream) {
  if (stream == nullptr) return streams[current_device];
  if (!handles.contains(stream)) std::abort();  // It was destroyed.
  return *stream;
}

// Device memory is open only while this lives.
struct DeviceTurn {
  DeviceTurn() {
    for (const auto& [start, block] : blocks) {
      if (block.guarded()) ASAN_UNPOISON_MEMORY_REGION(start, block.bytes);
    }
  }
  ~DeviceTurn() {
    for (const auto& [start, block] : blocks) {
      if (block.guarded()) ASAN_POISON_MEMORY_REGION(start, block.bytes);
    }
  }
};

void finish(CUstream_st& stream) {
  const DeviceTurn turn;
  stream.run_until(stream.end());
}

void finish_all() {
  const DeviceTurn turn;
  for (CUstream_st& stream : streams) stream.run_until(stream.end());
}

cudaError_t push(cudaStream_t stream, std::function<void()> work) {
  if (resolve(stream).device != current_device) return cudaErrorInvalidResourceHandle;
  resolve(stream).pending.push_back(std::move(work));
  return cudaSuccess;
}

cudaPointerAttributes place_of(const void* address) {
  auto after = blocks.upper_bound(static_cast<const char*>(address));
  if (after == blocks.begin()) return {};
  const auto& [start, block] = *--after;
  return address < start + block.bytes ? block.place : cudaPointerAttributes{};
}

cudaError_t allocate(void** start, const Block& block) {
  size_t used = block.bytes;
  for (const auto& [unused, other] : blocks) {
    if (other.place.type == cudaMemoryTypeDevice) used += other.bytes;
  }
  if (block.place.type == cudaMemoryTypeDevice && used > machine.memory_bytes) {
    return cudaErrorMemoryAllocation;
  }
  if (block.bytes >= kHugeBytes) {
    *start = mmap(nullptr, block.bytes, PROT_READ | PROT_WRITE,
                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (*start == MAP_FAILED) return cudaErrorMemoryAllocation;
  } else {
    if (posix_memalign(start, 256, block.bytes) != 0) return cudaErrorMemoryAllocation;
    std::memset(*start, 0xa5, block.bytes);
  }
  if (block.guarded()) ASAN_POISON_MEMORY_REGION(*start, block.bytes);
  blocks.emplace(static_cast<char*>(*start), block);
  return cudaSuccess;
}

void release(void* start) {
  const size_t bytes = blocks.at(static_cast<char*>(start)).bytes;
  blocks.erase(static_cast<char*>(start));
  if (bytes >= kHugeBytes) {
    munmap(start, bytes);
  } else {
    std::free(start);
  }
}

template <class Handle>
cudaError_t create(Handle** result, Handle* handle) {
  handles.insert(*result = handle);
  return cudaSuccess;
}

cudaError_t destroy(const void* handle) {
  const std::lock_guard lock(mutex);
  if (handles.erase(handle) == 0) std::abort();
  return cudaSuccess;
}

}  // namespace

cudaError_t enqueue(cudaStream_t stream, std::function<void()> work) {
  // Like CUB, whose part this plays, it reports a failure that somebody else left behind.
  if (last_error != cudaSuccess) return last_error;
  return call([&] { return push(stream, std::move(work)); });
}

cudaError_t launch(const cudaLaunchConfig_t& config, std::function<void()> thread) {
  return call([&] {
    if (config.gridDim.x == 0 || config.gridDim.x > INT32_MAX) return cudaErrorInvalidConfiguration;
    ++machine.launches;
    return push(config.stream, [config, first = machine.first_block, body = std::move(thread)] {
      run_grid(config, first, body);
    });
  });
}

cudaError_t check_kernel_image() {
  return call(
      [] { return machine.has_kernel_image ? cudaSuccess : cudaErrorNoKernelImageForDevice; });
}

size_t live_resources() {
  const std::lock_guard lock(mutex);
  finish_all();
  return blocks.size() + handles.size();
}

}  // namespace stand_in

using namespace stand_in;

cudaError_t cudaGetLastError() { return std::exchange(last_error, cudaSuccess); }
const char* cudaGetErrorName(cudaError_t /*status*/) { return "cudaErrorOfTheStandIn"; }
const char* cudaGetErrorString(cudaError_t /*status*/) { return "the stand-in refused"; }

cudaError_t cudaGetDevice(int* device) {
  return call([&] { return *device = current_device, cudaSuccess; });
}

cudaError_t cudaSetDevice(int device) {
  if (device < 0 || device >= kDeviceCount) return last_error = cudaErrorInvalidDevice;
  current_device = device;
  return cudaSuccess;
}

cudaError_t cudaDeviceSynchronize() {
  return call([] { return finish_all(), cudaSuccess; });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int /*device*/) {
  return call([&] {
    *properties = {"stand-in", machine.memory_bytes, machine.l2_bytes, machine.multiprocessors};
    return cudaSuccess;
  });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  return call([&] {
    return create(stream, &streams.emplace_back(CUstream_st{current_device, {}, 0}));
  });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) { return destroy(stream); }

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return call([&] { return finish(resolve(stream)), cudaSuccess; });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  return call([&] {
    resolve(stream).pending.emplace_back([recorded = *event] {
      if (recorded.stream != nullptr) recorded.stream->run_until(recorded.position);
    });
    return cudaSuccess;
  });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, void (*function)(void*), void* argument) {
  return call([&] { return push(stream, [=] { function(argument); }); });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned /*flags*/) {
  return call([&] { return create(event, new CUevent_st{.device = current_device}); });
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return destroy(std::unique_ptr<CUevent_st>(event).get());
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  return call([&] {
    const bool done = event->stream == nullptr || event->stream->done >= event->position;
    return done ? cudaSuccess : cudaErrorNotReady;
  });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return call([&] {
    CUstream_st& target = resolve(stream);
    if (target.device != event->device) return cudaErrorInvalidResourceHandle;
    *event = {target.device, &target, target.end()};
    return cudaSuccess;
  });
}

cudaError_t cudaMalloc(void** block, size_t bytes) {
  return call(
      [&] {
        return allocate(block, {bytes, {cudaMemoryTypeDevice, current_device}});
      },
      cudaErrorMemoryAllocation);
}

cudaError_t cudaFree(void* block) {
  const std::lock_guard lock(mutex);
  finish_all();
  release(block);
  return cudaSuccess;
}

cudaError_t cudaMallocHost(void** block, size_t bytes) {
  return call(
      [&] {
        ++machine.pinned_allocations;
        return allocate(block, {bytes, {cudaMemoryTypeHost, current_device}});
      },
      cudaErrorMemoryAllocation);
}

cudaError_t cudaFreeHost(void* block) { return cudaFree(block); }

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  return call([&] {
    ++machine.pools;
    return create(pool, new CUmemPoolHandle_st{properties->location.id});
  });
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t /*pool*/, int /*attribute*/, void* value) {
  return call(
      [&] { return machine.pool_kept_bytes = *static_cast<uint64_t*>(value), cudaSuccess; });
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) {
  return destroy(std::unique_ptr<CUmemPoolHandle_st>(pool).get());
}

cudaError_t cudaMallocFromPoolAsync(void** block, size_t bytes, cudaMemPool_t pool,
                                    cudaStream_t /*stream*/) {
  return call(
      [&] {
        return allocate(block, {bytes, {cudaMemoryTypeDevice, pool->device}});
      },
      cudaErrorMemoryAllocation);
}

cudaError_t cudaFreeAsync(void* block, cudaStream_t stream) {
  const std::lock_guard lock(mutex);
  resolve(stream).pending.emplace_back([=] { release(block); });
  return cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* address) {
  return call([&] { return *attributes = place_of(address), cudaSuccess; });
}

// As on a card: ordinary host memory is read before the call returns, and written before it does.
cudaError_t cudaMemcpyAsync(void* target, const void* source, size_t bytes, int /*direction*/,
                            cudaStream_t stream) {
  return call([&] {
    if (place_of(source).type == cudaMemoryTypeUnregistered) {
      const auto* first = static_cast<const char*>(source);
      return push(stream, [=, staged = std::vector<char>(first, first + bytes)] {
        std::memcpy(target, staged.data(), bytes);
      });
    }
    const cudaError_t status = push(stream, [=] { std::memcpy(target, source, bytes); });
    if (place_of(target).type == cudaMemoryTypeUnregistered) finish(resolve(stream));
    return status;
  });
}

cudaError_t cudaMemsetAsync(void* target, int value, size_t bytes, cudaStream_t stream) {
  return call([&] {
    if (place_of(target).type != cudaMemoryTypeDevice) return cudaErrorInvalidValue;
    return push(stream, [=] {
      if (bytes < kHugeBytes || value != 0 || madvise(target, bytes, MADV_DONTNEED) != 0) {
        std::memset(target, value, bytes);
      }
    });
  });
}

// NOLINTEND(readability-identifier-naming)
