// The loops that are compiled once for each SIMD target. All run on the calling thread.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>

#include "cpu/buckets.h"
#include "cpu/job.h"

namespace bloomline::cpu {

/// The most chunks by which prefetching can run ahead of probing.
inline constexpr unsigned kMaxLookahead = 3;

/// For up to this many keys, it is faster to locate all and then probe all than to use the pipeline
/// of probe-inl.h.
inline constexpr size_t kFewKeys = 256;

/// A filter with more cache lines than this, a megabyte, misses the nearest caches. Then even a few
/// keys gain from prefetching.
inline constexpr uint32_t kMostCachedLines = 1 << 14;

struct Kernels {
  /// For keys whose data is `Hashable`, as all that a `BatchHasher` gives are.
  void (*hash)(const Keys& keys, size_t first, uint64_t seed, std::span<uint64_t> hashes);
  void (*chain)(std::span<uint64_t> hashes, const uint64_t* part_hashes);
  /// For a batch of floats or doubles.
  bool (*has_large_float)(const Keys& keys, Range range);

  // Both return whether the key's bits were all set.
  bool (*test_and_add_one)(Line* lines, const Shape& shape, uint64_t hash);
  bool (*contains_one)(const Line* lines, const Shape& shape, uint64_t hash);

  /// Does a job of at most kFewKeys keys, and returns the number of yes answers.
  size_t (*probe_few)(const Job& job);
  // The same for integers, none of them null, and a filter with one cache line a key.
  void (*add_few_integers)(Line* lines, const Shape& shape, std::span<const uint64_t> keys);
  size_t (*query_few_integers)(const Line* lines, const Shape& shape,
                               std::span<const uint64_t> keys, uint8_t* flags);
  /// Does the job for a range of its keys, and returns the number of yes answers.
  size_t (*probe_keys)(const Job& job, Range keys, unsigned lookahead);
  /// Adds all of the job's keys, but sets only the bits in a range of cache lines, which must not
  /// be empty.
  void (*add_to_line_range)(const Job& job, Range lines, unsigned lookahead);

  // `probe_keys` in three steps, which visit the filter one slice at a time. `scatter` returns how
  // many keys it took: all, or whole chunks up to where a bucket was full.
  size_t (*scatter)(const Job& job, Range keys, Buckets& buckets);
  void (*probe_slices)(const Job& job, std::span<const Buckets> parts, Range slices);
  size_t (*gather)(const Job& job, Range keys, const Buckets& buckets);

  /// Copies the values whose bit is set, and returns their number. `chosen` needs room for all.
  size_t (*select)(std::span<const uint64_t> values, const uint64_t* bitmap, uint64_t* chosen);
  /// Writes the answers that a bitmap gives for a range of keys, and returns how many are yes.
  size_t (*store_bitmap)(const Answers& answers, Range keys, const uint64_t* bitmap);

  // Each returns the number of bits set in the result.
  uint64_t (*count_bits)(std::span<const Line> lines);
  uint64_t (*unite)(std::span<Line> lines, const Line* other);
  uint64_t (*intersect)(std::span<Line> lines, const Line* other);
};

/// The kernels of one of `kSimdTargets`, which the processor must be able to run, or null if they
/// were not compiled.
const Kernels* compiled_kernels(size_t target_number);

extern std::atomic<const Kernels*> chosen_kernels;
const Kernels& choose_kernels();

/// The kernels of the target in use.
inline const Kernels& kernels() {
  const Kernels* chosen = chosen_kernels.load(std::memory_order_relaxed);
  return chosen != nullptr ? *chosen : choose_kernels();
}

}  // namespace bloomline::cpu
