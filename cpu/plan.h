// Choosing how to run a batch. A plan changes the speed, and never a bit or an answer.
#pragma once

#include <cstddef>

#include "bloomline/system.h"
#include "cpu/job.h"

namespace bloomline::cpu {

enum class Strategy {
  /// Each key goes straight to its cache lines. Queries share the keys among threads; adds use one.
  kDirect,
  /// For adds: every thread hashes all keys, and sets only the bits in its own part of the filter.
  kDivided,
  /// For adds: the threads share the keys. Each fills a filter of its own, and those are united.
  kCopied,
  /// Keys are sorted by slice of the filter, and each slice is probed by one thread, in the cache.
  kPartitioned,
  /// For queries: as kDirect, but a key's next cache line is read only if the last had its bits.
  kStaged,
};

struct Plan {
  Strategy strategy = Strategy::kDirect;
  unsigned threads = 1;
  /// Chunks by which prefetching runs ahead; 0 for none.
  unsigned lookahead = 0;
  /// Keys that a thread takes at a time, a multiple of kChunk.
  size_t block_keys = size_t{1} << 15;
  /// For kPartitioned: a slice has 2^slice_shift cache lines.
  unsigned slice_shift = 0;
};

/// The scratch memory that a plan takes.
size_t scratch_bytes(const Job& job, const Plan& plan);

/// The fastest plan for the job on at most `thread_limit` threads (0 for all). `hit_rate` is the
/// share of its keys that are expected to be present.
Plan choose_plan(const Job& job, unsigned thread_limit, const Caches& caches, double hit_rate = 1);

}  // namespace bloomline::cpu
