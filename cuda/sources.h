// How a thread reads and hashes its key.
#pragma once

#include <cstddef>
#include <cstdint>

#include "bloomline/cuda_xxh3.h"
#include "cuda/kernels.h"
#include "cuda/runtime.h"

namespace bloomline::cuda {

struct HashedKey {
  enum class State : uint8_t { kNull, kRead, kUnreadable };

  uint64_t hash = 0;
  KeyKind kind = KeyKind::kNone;
  State state = State::kNull;
};

/// Each key is read once. So it is loaded as "evict first", which keeps the filter in the cache.
template <class T>
__device__ T load_element(const DeviceBatch& keys, size_t i) {
  return __ldcs(static_cast<const T*>(keys.elements) + i);
}

/// Numbers of any type, and hashes. All lanes branch alike on the type, which costs a few
/// instructions where a kernel for each type would cost eleven times the code.
struct NumberSource {
  /// How many blocks of queries must fit a multiprocessor. 0 leaves that to the compiler.
  static constexpr unsigned kLeastQueryBlocks = 0;

  __device__ static HashedKey read(const DeviceBatch& keys, size_t i, const Target& target) {
    using Encoding = DeviceKeys::Encoding;
    const uint64_t seed = target.shape.seed;
    if (keys.encoding == Encoding::kHash) {
      return {load_element<uint64_t>(keys, i), keys.kind, HashedKey::State::kRead};
    }
    if (keys.element_bytes == 8 && keys.encoding != Encoding::kFloat) {
      return hashed(load_element<uint64_t>(keys, i), seed);
    }
    if (keys.encoding == Encoding::kFloat) {
      // A `float` is not widened here: it counts as large from 2^24 on, and a `double` from 2^53.
      return keys.element_bytes == 8 ? hashed(load_element<double>(keys, i), seed)
                                     : hashed(load_element<float>(keys, i), seed);
    }
    return hashed(keys.encoding == Encoding::kSigned
                      ? widened<int8_t, int16_t, int32_t>(keys, i)
                      : widened<uint8_t, uint16_t, uint32_t>(keys, i),
                  seed);
  }

 private:
  template <Number T>
  __device__ static HashedKey hashed(T number, uint64_t seed) {
    return {spec::hash(number, seed), kind_of(number), HashedKey::State::kRead};
  }

  template <class OneByte, class TwoBytes, class FourBytes>
  __device__ static int64_t widened(const DeviceBatch& keys, size_t i) {
    if (keys.element_bytes == 4) return load_element<FourBytes>(keys, i);
    if (keys.element_bytes == 2) return load_element<TwoBytes>(keys, i);
    return load_element<OneByte>(keys, i);
  }
};

struct StringSource {
  /// Left to itself, the compiler would fit more blocks by spilling registers to memory.
  static constexpr unsigned kLeastQueryBlocks = 3;

  __device__ static HashedKey read(const DeviceBatch& keys, size_t i, const Target& target) {
    const uint64_t begin = offset(keys, i);
    const uint64_t end = offset(keys, i + 1);
    if (begin > end || end > keys.byte_count) {
      return {0, KeyKind::kBytes, HashedKey::State::kUnreadable};
    }
    return {xxh3::hash(keys.bytes + begin, end - begin, target.shape.seed), KeyKind::kBytes,
            HashedKey::State::kRead};
  }

 private:
  __device__ static uint64_t offset(const DeviceBatch& keys, size_t i) {
    return keys.element_bytes == 8 ? load_element<uint64_t>(keys, i)
                                   : load_element<uint32_t>(keys, i);
  }
};

/// Key number `i`, which counts as null if it is past the last.
template <class Source>
__device__ HashedKey read_key(const DeviceBatch& keys, size_t i, const Target& target) {
  if (i >= keys.size) return {};
  const size_t bit = keys.first_bit + i;
  if (keys.validity != nullptr && (keys.validity[bit / 8] >> (bit % 8) & 1) == 0) return {};
  return Source::read(keys, i, target);
}

/// Reads a key that is being added. It notes for the host what the batch's type could not tell: a
/// bad string, a large float, or that a batch with nulls has a real key.
template <class Source>
__device__ HashedKey admit_key(const DeviceBatch& keys, size_t i, const Target& target) {
  const HashedKey key = read_key<Source>(keys, i, target);
  if (key.state == HashedKey::State::kUnreadable) target.notes->lost_keys = 1;
  if (keys.kind != KeyKind::kNone &&
      (key.kind == KeyKind::kLargeFloats || keys.validity != nullptr)) {
    // Test before storing, so that not every warp writes to this one word.
    uint32_t& added = target.notes->added[static_cast<unsigned>(key.kind)];
    if (added == 0) added = 1;
  }
  return key;
}

}  // namespace bloomline::cuda
