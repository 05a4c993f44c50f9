// One batch of 64-bit keys, in ordinary, pinned and device memory.
#pragma once

#include <bloomline/cuda.h>
#include <bloomline/parallel.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "cuda/runtime.h"
#include "measure/workload.h"

namespace bloomline::bench {

class KeyArrays {
 public:
  explicit KeyArrays(size_t size)
      : ordinary_(size), pinned_(cuda::make_pinned(size * sizeof(uint64_t))), device_(size) {}

  /// Makes a batch of `size` keys, no more than at first, in which key i has the id `id_of(i)`.
  void fill(size_t size, const auto& id_of) {
    size_ = size;
    auto* pinned_keys = static_cast<uint64_t*>(pinned_.get());
    sum_pass(size, 2 * sizeof(uint64_t), 0, [&](Range block) {
      for (size_t i = block.begin; i < block.end; ++i) {
        ordinary_[i] = pinned_keys[i] = measure::random_key(id_of(i));
      }
      return uint64_t{0};
    });
    upload(pinned());
    cuda::finish(nullptr);
  }

  /// Starts a copy of the keys to `device()`.
  void upload(std::span<const uint64_t> from) {
    cuda::copy(device_.data().get(), from.data(), from.size_bytes(), nullptr);
  }

  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] std::span<const uint64_t> ordinary() const { return {ordinary_.data(), size_}; }
  [[nodiscard]] std::span<const uint64_t> pinned() const {
    return {static_cast<const uint64_t*>(pinned_.get()), size_};
  }
  [[nodiscard]] cuda::DeviceSpan<const uint64_t> device() const {
    return {device_.data().get(), size_};
  }

 private:
  std::vector<uint64_t> ordinary_;
  cuda::PinnedMemory pinned_;
  cuda::DeviceArray<uint64_t> device_;
  size_t size_ = 0;
};

}  // namespace bloomline::bench
