// The statistics of a blocked Bloom filter. docs/sizing.md derives them.
#pragma once

#include <cstdint>

#include "bloomline/spec.h"

namespace bloomline {

/// The error rate of a filter of this shape that holds `keys` distinct keys.
double expected_fpr(const Shape& shape, double keys);

/// The error rate past which a filter counts as overfilled: twice `fpr`, or where that would be
/// out of reach, half way from `fpr` to 1.
double overfill_fpr(double fpr);

/// How full a filter is, as told by the number of its bits that are set.
struct Fill {
  double keys = 0;         ///< The estimated number of distinct keys.
  double fpr = 0;          ///< The estimated error rate.
  bool saturated = false;  ///< So few bits are clear that `keys` is only a lower bound.
};

Fill estimate_fill(const Shape& shape, uint64_t bits_set);

/// An upper bound on the bits that `keys` distinct keys set. It is exceeded under once in 10^11.
uint64_t most_bits_set(const Shape& shape, double keys);

}  // namespace bloomline
