// A growing filter's promises, checked at every size on its way up.
#pragma once

#include <bloomline/bloomline.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <vector>

namespace bloomline::test {

/// Adds the integers from 0 on, and stops each time that their number has grown by an eighth, from
/// 1,000 to `most_keys`.
inline void sweep_sizes(double fpr, uint64_t most_keys) {
  // The error rate stays far enough below `fpr` that 100 expected errors are enough to tell.
  std::vector<uint64_t> absent(std::max(100'000.0, 100 / fpr));
  std::iota(absent.begin(), absent.end(), most_keys);

  GrowingFilter filter({.fpr = fpr});
  std::vector<uint64_t> keys;
  for (uint64_t size = 0; size < most_keys;) {
    keys.resize(std::min(std::max<uint64_t>(size / 8, 1000), most_keys - size));
    std::iota(keys.begin(), keys.end(), size);
    filter.add(keys);
    size += keys.size();
    SCOPED_TRACE(testing::Message() << size << " keys at " << fpr);

    ASSERT_EQ(filter.count(keys), keys.size());
    ASSERT_TRUE(filter.contains(0));
    const auto errors = static_cast<double>(filter.count(absent));
    const double expected = filter.fill().fpr * static_cast<double>(absent.size());
    ASSERT_LE(errors, fpr * static_cast<double>(absent.size()));
    ASSERT_NEAR(errors, expected, 0.2 * expected + 5 * std::sqrt(expected + 1));
  }

  // Memory is at its worst when a stage has just got its first key.
  uint64_t held_keys = 0;
  uint64_t bytes = 0;
  double promised = 0;
  for (const GrowingFilter::Stage& stage : filter.stages()) {
    bytes += stage.storage.lines().size_bytes();
    const Sizing fixed{.capacity = std::max<uint64_t>(held_keys + 1, 1'000'000), .fpr = fpr};
    EXPECT_LE(bytes, 4 * size_in_bytes(choose_parameters(fixed).shape)) << held_keys;
    held_keys += stage.keys;
    promised += stage.storage.ledger().parameters().fpr;
  }
  EXPECT_LT(promised, fpr);
}

}  // namespace bloomline::test
