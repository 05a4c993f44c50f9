// Devices, streams and device memory, in terms that need no CUDA header.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "bloomline/errors.h"

struct CUstream_st;  // NOLINT(readability-identifier-naming): CUDA's own name.

namespace bloomline::cuda {

/// There is no driver or no usable card, or a CUDA call failed. Lack of memory is a `MemoryError`.
class DeviceError : public Error {
 public:
  using Error::Error;
};

/// A `cudaStream_t`. Null is the legacy default stream.
using Stream = CUstream_st*;

/// In place of a device's ordinal: the calling thread's current device.
inline constexpr int kCurrentDevice = -1;

/// Whether there is a driver, and a card that this build's kernels run on.
bool available(int device = kCurrentDevice);

struct DeviceInfo {
  int ordinal = 0;
  std::string name;
  size_t memory_bytes = 0;
  size_t l2_bytes = 0;
  unsigned multiprocessors = 0;
};

/// Throws `DeviceError`, with the reason, unless `available(device)`.
DeviceInfo device_info(int device = kCurrentDevice);

/// A view of an array in device memory. Its own type keeps it from being read on the host.
template <class T>
class DeviceSpan {
 public:
  using element_type = T;

  DeviceSpan() = default;
  DeviceSpan(T* data, size_t size) : data_(data), size_(size) {}

  /// From a `DeviceArray` or a `thrust::device_vector`.
  template <class Array>
  requires std::convertible_to<decltype(std::declval<Array&>().data().get()), T*> DeviceSpan(
      Array& array)
      : DeviceSpan(array.data().get(), array.size()) {}
  template <class Mutable>
  requires std::same_as<const Mutable, T> DeviceSpan(const DeviceSpan<Mutable>& other)
      : DeviceSpan(other.get(), other.size()) {}

  /// The device address of the first element.
  [[nodiscard]] T* get() const { return data_; }
  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] size_t size_bytes() const { return size_ * sizeof(T); }

 private:
  T* data_ = nullptr;
  size_t size_ = 0;
};

/// Owns a block of device memory, which starts undefined. Freeing it waits for the device.
class DeviceBuffer {
 public:
  DeviceBuffer() = default;
  /// Room for `count` elements. Throws `MemoryError` or `DeviceError`.
  DeviceBuffer(size_t count, size_t element_bytes, int device = kCurrentDevice);

  /// The device address; null for no bytes.
  [[nodiscard]] void* get() const { return block_.get(); }
  [[nodiscard]] size_t size_bytes() const { return block_ ? size_ : 0; }
  [[nodiscard]] int device() const { return device_; }

  /// These copy all the bytes after the work that is on `stream`, and wait for the copy.
  void copy_from_host(const void* source, Stream stream = nullptr);
  void copy_to_host(void* target, Stream stream = nullptr) const;

 private:
  struct Release {
    void operator()(void* block) const;
  };

  std::unique_ptr<void, Release> block_;
  size_t size_ = 0;
  int device_ = 0;
};

/// Owns an array in device memory.
template <class T>
class DeviceArray {
 public:
  DeviceArray() = default;
  /// With undefined elements.
  explicit DeviceArray(size_t size, int device = kCurrentDevice)
      : buffer_(size, sizeof(T), device) {}
  explicit DeviceArray(DeviceBuffer buffer) : buffer_(std::move(buffer)) {}

  static DeviceArray from_host(std::span<const T> values, int device = kCurrentDevice) {
    DeviceArray array(values.size(), device);
    array.buffer_.copy_from_host(values.data());
    return array;
  }

  /// A copy, taken after the work that is on `stream`.
  [[nodiscard]] std::vector<T> to_host(Stream stream = nullptr) const {
    std::vector<T> values(size());
    buffer_.copy_to_host(values.data(), stream);
    return values;
  }

  [[nodiscard]] DeviceSpan<T> data() { return {static_cast<T*>(buffer_.get()), size()}; }
  [[nodiscard]] DeviceSpan<const T> data() const {
    return {static_cast<const T*>(buffer_.get()), size()};
  }
  [[nodiscard]] size_t size() const { return buffer_.size_bytes() / sizeof(T); }
  [[nodiscard]] int device() const { return buffer_.device(); }

 private:
  DeviceBuffer buffer_;
};

/// The span of a `DeviceSpan`, a `DeviceArray` or a `thrust::device_vector`.
template <class T>
DeviceSpan<T> device_span(DeviceSpan<T> span) {
  return span;
}
template <class Array>
auto device_span(Array& array) -> DeviceSpan<std::remove_pointer_t<decltype(array.data().get())>> {
  return array;
}

/// The type of the elements of what `device_span` takes.
template <class Array>
using ElementOf =
    std::remove_const_t<typename decltype(cuda::device_span(std::declval<Array&>()))::element_type>;

}  // namespace bloomline::cuda
