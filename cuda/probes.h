// How a warp sets or tests the bits of its 32 keys. Every lane must make the call, with its own
// hash. A lane without a key passes `has_key = false`.
#pragma once

#include <cstdint>

#include "cuda/warp.h"

namespace bloomline::cuda {

/// One of a key's cache lines, and the bits that the key has in it.
struct Probe {
  uint32_t line;
  uint64_t pattern;

  __device__ static Probe of(uint64_t key_hash, unsigned nth, const Shape& shape) {
    const uint64_t hash = spec::line_hash(key_hash, nth);
    return {static_cast<uint32_t>(spec::line_index(hash, shape.line_count)), spec::pattern(hash)};
  }

  /// The probe of lane number `member` in this lane's group of `lanes`.
  __device__ Probe of_member(unsigned member, unsigned lanes) const {
    return {__shfl_sync(kAllLanes, line, member, lanes),
            __shfl_sync(kAllLanes, pattern, member, lanes)};
  }
};

struct PlainAdd {
  __device__ static void add(const Target& target, uint64_t hash, bool has_key) {
    if (!has_key) return;
    for (unsigned nth = 0; nth < target.shape.lines_per_key; ++nth) {
      const Probe probe = Probe::of(hash, nth, target.shape);
#pragma unroll
      for (unsigned word = 0; word < kWordsPerLine; ++word) {
        atomic_or(&target.lines[probe.line].words[word], spec::word_mask(probe.pattern, word));
      }
    }
  }
};

/// Eight lanes work on one key at a time, each on one word of its cache line. So the eight atomics
/// reach memory as one request.
struct CooperativeAdd {
  __device__ static void add(const Target& target, uint64_t hash, bool has_key) {
    constexpr uint32_t kNoLine = UINT32_MAX;  // No filter has a line with this index.
    const unsigned word = lane() % kWordsPerLine;
    for (unsigned nth = 0; nth < target.shape.lines_per_key; ++nth) {
      Probe own = Probe::of(hash, nth, target.shape);
      if (!has_key) own.line = kNoLine;
#pragma unroll
      for (unsigned member = 0; member < kWordsPerLine; ++member) {
        const Probe probe = own.of_member(member, kWordsPerLine);
        if (probe.line != kNoLine) {
          atomic_or(&target.lines[probe.line].words[word], spec::word_mask(probe.pattern, word));
        }
      }
    }
  }
};

struct PlainQuery {
  __device__ static bool contains(const Target& target, uint64_t hash, bool has_key) {
    return has_key && spec::contains(target.lines, target.shape, hash);
  }
};

/// `kLanes` lanes work on one key at a time, and read its cache line together, 128 bits a load.
template <unsigned kLanes>
struct CooperativeQuery {
  __device__ static bool contains(const Target& target, uint64_t hash, bool has_key) {
    bool present = has_key;
    for (unsigned nth = 0; nth < target.shape.lines_per_key; ++nth) {
      if (nth > 0 && __ballot_sync(kAllLanes, present) == 0) break;
      Probe own = Probe::of(hash, nth, target.shape);
      // A lane with nothing to test reads line 0, which stays cached. Skipping its load would need
      // a branch, which would keep the loads from overlapping.
      if (!present) own.line = 0;
      const unsigned absent = absent_members(target.lines, own);
      present = present && (absent >> (lane() % kLanes) & 1) == 0;
    }
    return present;
  }

 private:
  // Bit m of the result is set if the key of lane m in this group is absent from its cache line.
  __device__ static unsigned absent_members(const Line* lines, const Probe& own) {
    constexpr unsigned kPairsPerLane = kWordsPerLine / 2 / kLanes;
    unsigned absent = 0;
#pragma unroll
    for (unsigned member = 0; member < kLanes; ++member) {
      const Probe probe = own.of_member(member, kLanes);
      const auto* pairs = reinterpret_cast<const ulonglong2*>(lines + probe.line);
      uint64_t missing = 0;
#pragma unroll
      for (unsigned turn = 0; turn < kPairsPerLane; ++turn) {
        const unsigned pair = turn * kLanes + lane() % kLanes;
        const ulonglong2 words = __ldg(pairs + pair);
        missing |= spec::word_mask(probe.pattern, 2 * pair) & ~words.x;
        missing |= spec::word_mask(probe.pattern, 2 * pair + 1) & ~words.y;
      }
      absent |= unsigned{missing != 0} << member;
    }
#pragma unroll
    for (unsigned distance = kLanes / 2; distance > 0; distance /= 2) {
      absent |= __shfl_xor_sync(kAllLanes, absent, distance);
    }
    return absent;
  }
};

}  // namespace bloomline::cuda
