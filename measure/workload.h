// Keys to add and queries to ask, with the right answers known.
#pragma once

#include <bloomline/spec.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "measure/report.h"

namespace bloomline::measure {

/// Distinct for each `id`, and as good as random.
constexpr uint64_t random_key(uint64_t id) { return spec::mix(~id); }

/// The true answers of a workload.
class Truth {
 public:
  /// About `hit_rate` of the queries are for one of the `keys` keys, in no predictable order.
  Truth(size_t keys, size_t queries, double hit_rate);

  /// The id of the key that this query asks for. Ids below the number of keys are present.
  [[nodiscard]] uint64_t query_id(size_t query) const;

  /// Returns the measured "fpr" and "bits_per_key", if any query was for an absent key. Throws if a
  /// present key was missed.
  [[nodiscard]] Figures accuracy(std::span<const uint8_t> hits, size_t filter_bytes) const;

  /// The same, and throws if the error rate is far over `fpr`.
  [[nodiscard]] Figures check(std::span<const uint8_t> hits, size_t filter_bytes, double fpr) const;

 private:
  size_t keys_;
  std::vector<uint8_t> present_;
  size_t absent_count_ = 0;
};

template <class Key>
struct Workload {
  /// `make_key` must give distinct keys for distinct ids.
  template <class MakeKey>
  Workload(size_t key_count, size_t query_count, double hit_rate, MakeKey make_key)
      : truth(key_count, query_count, hit_rate), hits(query_count) {
    keys.reserve(key_count);
    queries.reserve(query_count);
    for (size_t id = 0; id < key_count; ++id) keys.push_back(make_key(id));
    for (size_t i = 0; i < query_count; ++i) queries.push_back(make_key(truth.query_id(i)));
  }

  Truth truth;
  std::vector<Key> keys;
  std::vector<Key> queries;
  std::vector<uint8_t> hits;  ///< Room for the answers.
};

}  // namespace bloomline::measure
