// The exact calls on the inputs that have targets, and on those that could make them stumble.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "measure/report.h"

namespace bloomline::bench {

struct ExactRun {
  double scale = 1;
  int turns = 5;
  std::string only;
  std::vector<measure::Row> rows;
};

void exact_cases(ExactRun& run);

/// A set of keys of one type, as calls on whole arrays.
template <class Key>
struct SetCalls {
  std::function<void()> clear;
  std::function<void(std::span<const Key> keys)> add;
  std::function<void(std::span<const Key> queries, std::span<uint8_t> hits)> contains;
};

/// `boost::unordered_flat_set`, of `int64_t` or, for `std::string_view`, of `std::string`.
template <class Key>
SetCalls<Key> boost_set();

}  // namespace bloomline::bench
