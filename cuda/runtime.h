// The CUDA runtime, with every call checked and every resource owned.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <memory>
#include <string_view>
#include <type_traits>

#include "bloomline/cuda_memory.h"

namespace bloomline::cuda {

/// Unless `status` is success, throws `MemoryError` or `DeviceError`: "cannot <action>: <reason>".
void require(cudaError_t status, std::string_view action);

/// Makes a device the calling thread's current one, for this object's life.
class OnDevice {
 public:
  explicit OnDevice(int device);
  OnDevice(const OnDevice&) = delete;
  OnDevice& operator=(const OnDevice&) = delete;
  ~OnDevice();

  /// Never `kCurrentDevice`.
  [[nodiscard]] int ordinal() const { return ordinal_; }

 private:
  int before_ = 0;
  int ordinal_ = 0;
};

/// Discards a failure where it cannot be thrown, as in a destructor. If the device is really
/// broken, the next checked call fails too.
void ignore(cudaError_t status);

template <auto release>
struct Releaser {
  void operator()(auto* handle) const { ignore(release(handle)); }
};

template <class Handle, auto release>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Releaser<release>>;

/// Waits for a stream's work, then destroys the stream. Declare an `OwnedStream` after the memory
/// that its work uses, so that the memory is freed later.
cudaError_t drain_and_destroy(cudaStream_t stream);

using OwnedStream = Owned<cudaStream_t, drain_and_destroy>;
using Event = Owned<cudaEvent_t, cudaEventDestroy>;
using PinnedMemory = Owned<void*, cudaFreeHost>;

/// A stream that does not synchronise with the default stream.
OwnedStream make_stream();
Event make_event();
PinnedMemory make_pinned(size_t bytes);

/// Makes later work on `waiter` wait for the work that `event` last recorded.
void wait_for(const Event& event, Stream waiter);
void record(const Event& event, Stream stream);
/// Whether what `event` last recorded is done. It does not wait.
bool has_happened(const Event& event);
void finish(Stream stream);

/// Copies between any two kinds of memory. Pinned memory must stay unchanged until the stream has
/// done the copy.
void copy(void* target, const void* source, size_t bytes, Stream stream);
void set_to_zero(void* target, size_t bytes, Stream stream);

/// Waits for the stream, and returns a value from device memory.
template <class T>
T fetch(const T* value, Stream stream) {
  T result;
  copy(&result, value, sizeof(T), stream);
  finish(stream);
  return result;
}

/// What sort of memory an address is in, and on which device.
cudaPointerAttributes locate(const void* address);

/// Device memory that is taken and given back in stream order, so that neither waits. What is
/// given back stays in the pool for the next call, up to a sixteenth of the card's memory.
class ScratchPool {
 public:
  struct GiveBack {
    Stream stream;
    void operator()(void* block) const { ignore(cudaFreeAsync(block, stream)); }
  };
  template <class T>
  using Block = std::unique_ptr<T, GiveBack>;

  /// The device's one pool, which lasts as long as somebody holds it. Every pool reserves address
  /// space of twice the card's memory, so a pool for each filter would limit their number.
  static std::shared_ptr<const ScratchPool> of(const DeviceInfo& device);

  /// An uninitialised array, which only work on `stream` may use. Throws `MemoryError`.
  template <class T>
  [[nodiscard]] Block<T> take(size_t count, Stream stream) const {
    return {static_cast<T*>(allocate(count * sizeof(T), stream)), GiveBack{stream}};
  }

 private:
  explicit ScratchPool(const DeviceInfo& device);

  [[nodiscard]] void* allocate(size_t bytes, Stream stream) const;

  Owned<cudaMemPool_t, cudaMemPoolDestroy> pool_;
};

}  // namespace bloomline::cuda
