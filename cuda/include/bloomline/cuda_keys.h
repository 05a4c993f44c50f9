// A batch of keys in device memory, and room there for its answers.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "bloomline/cuda_memory.h"
#include "bloomline/key_kind.h"
#include "bloomline/spec.h"

namespace bloomline::cuda {

/// A view of a batch. The arrays behind it must last until the stream has done the call's work.
class DeviceKeys {
 public:
  enum class Encoding : uint8_t { kSigned, kUnsigned, kFloat, kHash, kOffset };

  /// The batch as the kernels read it.
  struct Layout {
    const void* elements = nullptr;  // For strings these are offsets, one more than `size`.
    size_t size = 0;
    Encoding encoding = Encoding::kUnsigned;
    uint8_t element_bytes = 8;
    // For floats this is `kFloats`, since only reading them shows whether some are large. It is
    // `kNone` if the host has checked the keys already.
    KeyKind kind = KeyKind::kNone;
    uint64_t hash_seed = 0;
    const char* bytes = nullptr;
    size_t byte_count = 0;
    const uint8_t* validity = nullptr;
    size_t first_bit = 0;
  };

  /// A `DeviceSpan`, a `DeviceArray` or a `thrust::device_vector` of numbers.
  template <class Array, Number T = ElementOf<const Array>>
  DeviceKeys(const Array& numbers)
      : layout_{.elements = cuda::device_span(numbers).get(),
                .size = numbers.size(),
                .encoding = std::floating_point<T> ? Encoding::kFloat
                            : std::is_signed_v<T>  ? Encoding::kSigned
                                                   : Encoding::kUnsigned,
                .element_bytes = sizeof(T),
                .kind = std::floating_point<T> ? KeyKind::kFloats : KeyKind::kIntegers} {}

  explicit DeviceKeys(const Layout& layout) : layout_(layout) {}

  /// Strings laid end to end, with one more offset (of 32 or 64 bits) than there are strings.
  /// Offsets that descend or leave `bytes` are never followed, and give an `ArgumentError` later.
  template <class Array, std::integral Offset = ElementOf<const Array>>
  static DeviceKeys packed(const Array& offsets, DeviceSpan<const char> bytes) {
    static_assert(sizeof(Offset) == 4 || sizeof(Offset) == 8, "offsets have 32 or 64 bits");
    return DeviceKeys(Layout{.elements = cuda::device_span(offsets).get(),
                             .size = offsets.size() == 0 ? 0 : offsets.size() - 1,
                             .encoding = Encoding::kOffset,
                             .element_bytes = sizeof(Offset),
                             .kind = KeyKind::kBytes,
                             .bytes = bytes.get(),
                             .byte_count = bytes.size()});
  }

  /// Plain keys of kind `kind`, hashed with `seed`. A filter with another seed refuses them.
  static DeviceKeys hashed(DeviceSpan<const uint64_t> hashes, uint64_t seed, KeyKind kind) {
    return DeviceKeys(Layout{.elements = hashes.get(),
                             .size = hashes.size(),
                             .encoding = Encoding::kHash,
                             .kind = kind,
                             .hash_seed = seed});
  }

  /// The same keys, where key i is null unless bit `first_bit + i` of `bitmap` is set (lowest bit
  /// first, as in Arrow). A null is never added and never present.
  [[nodiscard]] DeviceKeys with_validity(DeviceSpan<const uint8_t> bitmap,
                                         size_t first_bit = 0) const;

  [[nodiscard]] size_t size() const { return layout_.size; }
  [[nodiscard]] const Layout& layout() const { return layout_; }

 private:
  Layout layout_;
};

/// Room on the device for one answer for each key: `bool`s, or bytes that get 0 or 1.
class DeviceFlags {
 public:
  template <class Array, OneOf<bool, uint8_t> = ElementOf<Array>>
  DeviceFlags(Array&& flags)  // NOLINT(bugprone-forwarding-reference-overload): arrays only.
      : bytes_(reinterpret_cast<uint8_t*>(cuda::device_span(flags).get()), flags.size()) {}

  [[nodiscard]] DeviceSpan<uint8_t> bytes() const { return bytes_; }

 private:
  DeviceSpan<uint8_t> bytes_;
};

}  // namespace bloomline::cuda
