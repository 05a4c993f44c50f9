// Keys in layouts that the engine does not read by itself. NumPy and Arrow share these.
#pragma once

#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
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

/// The value of an IEEE 754 half-precision float.
inline double half_to_double(uint16_t bits) {
  const int exponent = bits >> 10 & 31;
  const int fraction = bits & 1023;
  double magnitude = fraction * 0x1p-24;
  if (exponent == 31) {
    magnitude = fraction == 0 ? std::numeric_limits<double>::infinity() : std::nan("");
  } else if (exponent > 0) {
    magnitude = (1024 + fraction) * 0x1p-25 * (1 << exponent);
  }
  return bits >> 15 != 0 ? -magnitude : magnitude;
}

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
