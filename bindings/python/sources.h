// Keys in layouts that the engine does not read by itself. NumPy and Arrow share these.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>

#include "bloomline/keys.h"

namespace bloomline::python {

/// Which keys are not null, as a bitmap with the lowest bit first. With no bitmap, all of them.
struct Validity {
  const uint8_t* bitmap = nullptr;
  size_t first_bit = 0;

  bool operator[](size_t i) const {
    return bitmap == nullptr || (bitmap[(first_bit + i) / 8] >> (first_bit + i) % 8 & 1) != 0;
  }

  [[nodiscard]] Validity from(size_t first) const { return {bitmap, first_bit + first}; }

  [[nodiscard]] Keys apply_to(const Keys& keys) const {
    if (bitmap == nullptr) return keys;
    return keys.with_validity({bitmap, (first_bit + keys.size() + 7) / 8}, first_bit);
  }
};

/// The keys that `key_at(i)` gives. That is never called for a null, whose slot may hold anything.
/// Each run of keys has its own copy of `key_at`, which can therefore keep a buffer.
template <class KeyAt>
class Computed final : public KeySource {
 public:
  Computed(size_t size, Validity validity, KeyAt key_at)
      : size_(size), validity_(validity), key_at_(std::move(key_at)) {}

  [[nodiscard]] Keys keys() const { return validity_.apply_to(Keys(*this, size_)); }

  [[nodiscard]] KeyKind kind() const override {
    using T = std::invoke_result_t<KeyAt&, size_t>;
    if constexpr (std::floating_point<T>) {
      for (size_t i = 0; i < size_; ++i) {
        if (validity_[i] && spec::is_large_float(key_at_(i))) return KeyKind::kLargeFloats;
      }
    }
    return kind_of(T{});
  }

  void hash(size_t first, uint64_t seed, std::span<uint64_t> hashes) const noexcept override {
    KeyAt key_at = key_at_;
    const Validity validity = validity_;
    for (size_t i = 0; i < hashes.size(); ++i) {
      hashes[i] = validity[first + i] ? spec::hash(key_at(first + i), seed) : 0;
    }
  }

 private:
  size_t size_;
  Validity validity_;
  KeyAt key_at_;
};

}  // namespace bloomline::python
