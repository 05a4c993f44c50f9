#include "measure/workload.h"

#include <stdexcept>

namespace bloomline::measure {

Truth::Truth(size_t keys, size_t queries, double hit_rate) : keys_(keys), present_(queries) {
  const auto threshold = static_cast<uint64_t>(hit_rate * 0x1p32);
  for (size_t i = 0; i < queries; ++i) present_[i] = (spec::mix(i + 1) & 0xffffffff) < threshold;
}

uint64_t Truth::query_id(size_t query) const {
  const auto any_key = static_cast<uint64_t>(__uint128_t{spec::mix(query + 1)} * keys_ >> 64);
  return present_[query] != 0 ? any_key : keys_ + query;
}

Figures Truth::check(std::span<const uint8_t> hits, size_t filter_bytes, double fpr) const {
  size_t present = 0;
  size_t found = 0;
  size_t yes = 0;
  for (size_t i = 0; i < present_.size(); ++i) {
    present += present_[i];
    found += present_[i] & hits[i];
    yes += hits[i];
  }
  if (found < present) throw std::runtime_error("a key that was added was not found");
  const auto absent = static_cast<double>(present_.size() - present);
  const auto errors = static_cast<double>(yes - found);
  if (absent == 0) return {};
  if (errors > 5 * fpr * absent + 10) {
    throw std::runtime_error("the error rate is " + std::to_string(errors / absent));
  }
  return {{"fpr", errors / absent},
          {"bits_per_key", 8 * static_cast<double>(filter_bytes) / static_cast<double>(keys_)}};
}

}  // namespace bloomline::measure
