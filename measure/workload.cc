#include "measure/workload.h"

#include <algorithm>
#include <stdexcept>

namespace bloomline::measure {

Truth::Truth(size_t keys, size_t queries, double hit_rate) : keys_(keys), present_(queries) {
  const auto threshold = static_cast<uint64_t>(hit_rate * 0x1p32);
  for (size_t i = 0; i < queries; ++i) present_[i] = (spec::mix(i + 1) & 0xffffffff) < threshold;
  absent_count_ = std::ranges::count(present_, 0);
}

uint64_t Truth::query_id(size_t query) const {
  const auto any_key = static_cast<uint64_t>(__uint128_t{spec::mix(query + 1)} * keys_ >> 64);
  return present_[query] != 0 ? any_key : keys_ + query;
}

Figures Truth::accuracy(std::span<const uint8_t> hits, size_t filter_bytes) const {
  size_t found = 0;
  size_t yes = 0;
  for (size_t i = 0; i < present_.size(); ++i) {
    found += present_[i] & hits[i];
    yes += hits[i];
  }
  if (found + absent_count_ < present_.size()) {
    throw std::runtime_error("a key that was added was not found");
  }
  if (absent_count_ == 0) return {};
  return {{"fpr", static_cast<double>(yes - found) / static_cast<double>(absent_count_)},
          {"bits_per_key", 8 * static_cast<double>(filter_bytes) / static_cast<double>(keys_)}};
}

Figures Truth::check(std::span<const uint8_t> hits, size_t filter_bytes, double fpr) const {
  Figures figures = accuracy(hits, filter_bytes);
  if (absent_count_ > 0 && figures.at("fpr") > 5 * fpr + 10 / static_cast<double>(absent_count_)) {
    throw std::runtime_error("the error rate is " + std::to_string(figures.at("fpr")));
  }
  return figures;
}

}  // namespace bloomline::measure
