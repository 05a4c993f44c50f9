// The sizes at which exact calls change their strategy. They change the speed, and never an answer.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "bloomline/system.h"

namespace bloomline::exact {

inline constexpr size_t kMostBlockRows = size_t{1} << 15;

struct Tuning {
  /// The rows that a thread takes at a time: a power of two, from 64 to kMostBlockRows.
  size_t block_rows = kMostBlockRows;
  /// The keys in a bucket of `SortedKeys`: a power of two, from 8 to 1,024. Large buckets are
  /// quicker to read, but leave more room unused.
  size_t bucket_keys = 128;
  /// The most numbers that a round takes, unless the table is larger still. Each round reads the
  /// whole table, and takes 10 or 18 bytes of scratch memory for each key.
  size_t round_rows = size_t{1} << 22;
  /// With this many keys or more, `isin` may use a Bloom filter to leave rows out (see narrow.h).
  size_t least_rows_to_narrow = size_t{1} << 20;
  /// Multiplies each estimate of time, and so the number of threads worth starting.
  double slowness = 1;
  /// Too short for a person to notice. A check may wait 5 ms for Python's lock, so not much less.
  std::chrono::milliseconds time_between_checks{50};
  /// Cache sizes to assume in place of this machine's.
  std::optional<Caches> caches = {};

  /// The bits of a string's hash that count. With few, different strings collide all the time.
  uint64_t string_hash_bits = ~uint64_t{0};
  /// If there is none, each set draws its own, so that nobody can choose keys that collide.
  std::optional<uint64_t> seed = {};
};

/// Only tests change it, to reach every strategy with a few thousand keys.
inline Tuning& tuning() {
  static constinit Tuning current;
  return current;
}

/// The number of keys in the first round of an add. The table gets room for all of them even if
/// they repeat, since a table of that size is small anyway.
inline size_t first_round_keys() { return 4 * tuning().block_rows; }

inline Caches caches() { return tuning().caches ? *tuning().caches : Caches::of_this_machine(); }
inline size_t level2_bytes() { return caches().level2_bytes; }
inline size_t level3_bytes() { return caches().level3_bytes; }

}  // namespace bloomline::exact
