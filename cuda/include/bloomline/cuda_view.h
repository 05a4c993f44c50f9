// A filter as your own kernels and Thrust algorithms see it.
#pragma once

#include <cstddef>
#include <cstdint>

#include "bloomline/cuda_xxh3.h"
#include "bloomline/key_kind.h"
#include "bloomline/spec.h"

namespace bloomline::cuda {
namespace detail {

/// The number of kinds that the device can hash. They are the first values of `KeyKind`.
inline constexpr unsigned kKindCount = static_cast<unsigned>(KeyKind::kLargeFloats) + 1;

/// Flags that kernels set for the host to read, since device code cannot throw. Kernels only ever
/// store 1, and so need no atomics.
struct Notes {
  // Set by adds. A merge copies them from the other filter.
  uint32_t lost_keys;          // Strings with bad offsets.
  uint32_t added[kKindCount];  // The kinds added, where a batch's type could not tell.
  // Set by queries.
  uint32_t unread_queries;       // Strings with bad offsets.
  uint32_t refused[kKindCount];  // The kinds of key that could have missed.
};

/// Tells a query which keys could miss only because of their type. The default lets all keys pass.
struct Guard {
  Notes* notes = nullptr;
  uint32_t refused_kinds = 0;  // One bit for each `KeyKind`.
  // Set if adds have run whose notes the host has not read yet. The query then reads them itself.
  bool may_hold_large_float = false;
  bool may_lack_keys = false;

  /// Whether a key of this kind could miss its match. If so it must answer "present".
  BLOOMLINE_HOST_DEVICE bool could_miss(KeyKind kind) const {
    const auto number = static_cast<unsigned>(kind);
    const bool refused = (refused_kinds >> number & 1) != 0 ||
                         (may_hold_large_float && kind == KeyKind::kIntegers &&
                          notes->added[static_cast<unsigned>(KeyKind::kLargeFloats)] != 0);
    if (refused) notes->refused[number] = 1;
    return refused || (may_lack_keys && notes->lost_keys != 0);
  }
};

}  // namespace detail

/// A small handle to copy into device code; see `DeviceFilter::view`. Call it only on the device.
///
/// A key of a kind that could silently miss answers true. Once that kernel has finished, the
/// filter's next `synchronize` throws `KeyKindError`.
class DeviceView {
 public:
  DeviceView(const Line* lines, const Shape& shape, const detail::Guard& guard)
      : lines_(lines), shape_(shape), guard_(guard) {}

  template <Number T>
  BLOOMLINE_HOST_DEVICE bool contains(T key) const {
    return guard_.could_miss(kind_of(key)) || has_bits_of(spec::hash(key, shape_.seed));
  }

  BLOOMLINE_HOST_DEVICE bool contains(const char* bytes, size_t size) const {
    return guard_.could_miss(KeyKind::kBytes) || has_bits_of(xxh3::hash(bytes, size, shape_.seed));
  }

  /// `contains`, so that the view is a predicate.
  template <Number T>
  BLOOMLINE_HOST_DEVICE bool operator()(T key) const {
    return contains(key);
  }

 private:
  // As `spec::contains`, but a copy of the whole line compiles to half as many loads, of 128 bits.
  BLOOMLINE_HOST_DEVICE bool has_bits_of(uint64_t key_hash) const {
    for (unsigned nth = 0; nth < shape_.lines_per_key; ++nth) {
      const uint64_t hash = spec::line_hash(key_hash, nth);
      const Line line = lines_[spec::line_index(hash, shape_.line_count)];
      if (!spec::contains(&line, {.line_count = 1, .lines_per_key = 1}, hash)) return false;
    }
    return true;
  }

  const Line* lines_;
  Shape shape_;
  detail::Guard guard_;
};

}  // namespace bloomline::cuda
