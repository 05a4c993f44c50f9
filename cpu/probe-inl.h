// The probing loop: hash a chunk, prefetch its lines, and some chunks later set or test its bits.

// Highway includes this once for each target, and toggles the guard in between.
#if defined(BLOOMLINE_CPU_PROBE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef BLOOMLINE_CPU_PROBE_INL_H
#undef BLOOMLINE_CPU_PROBE_INL_H
#else
#define BLOOMLINE_CPU_PROBE_INL_H
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <bit>
#include <type_traits>

#include "cpu/answers-inl.h"
#include "cpu/feed-inl.h"
#include "cpu/kernels.h"
#include "cpu/prefetch.h"
#include "cpu/spec-inl.h"

HWY_BEFORE_NAMESPACE();
namespace bloomline::cpu::HWY_NAMESPACE {

// A chunk that is ready to be probed: for each key and each of its lines, where and which bits.
template <unsigned kLinesPerKey>
struct Probes {
  alignas(64) uint64_t addresses[kLinesPerKey][kChunk];
  alignas(64) uint64_t depths[kLinesPerKey][kChunk];
  uint64_t valid;
  size_t count;
  size_t position;
  uint8_t* answer_bytes;

  [[nodiscard]] HWY_INLINE Line* line(unsigned nth, size_t key) const {
    return std::bit_cast<Line*>(addresses[nth][key]);
  }

  HWY_INLINE void locate(const HashChunk& chunk, Line* lines, uint32_t line_count) {
    valid = chunk.valid;
    count = chunk.count;
    position = chunk.position;
    answer_bytes = chunk.answer_bytes;
    const Words base = splat(std::bit_cast<uint64_t>(lines));
    chunk.for_each_vector([&](size_t key, Words key_hash) HWY_ATTR {
#pragma GCC unroll 4
      for (unsigned nth = 0; nth < kLinesPerKey; ++nth) {
        const Words hash = line_hash(key_hash, nth);
        const Words offset = hn::ShiftLeft<6>(line_index(hash, line_count));
        hn::Store(base + offset, kWords, addresses[nth] + key);
        hn::Store(bit_depths(hash), kWords, depths[nth] + key);
      }
    });
  }

  // Points the nulls at a line of no consequence, so that probing needs no branch for them.
  HWY_INLINE void divert_nulls(Line& sink) {
    for (uint64_t nulls = ~valid << (kChunk - count) >> (kChunk - count); nulls != 0;
         nulls &= nulls - 1) {
      for (auto& address : addresses) {
        address[std::countr_zero(nulls)] = std::bit_cast<uint64_t>(&sink);
      }
    }
  }

  HWY_INLINE void prefetch_key(size_t key) const {
#pragma GCC unroll 4
    for (unsigned nth = 0; nth < kLinesPerKey; ++nth) prefetch(line(nth, key));
  }

  // Leaves kAllLanes in `found` if the key's bits were all set.
  template <Operation kOperation>
  HWY_INLINE void probe_key(size_t key, uint8_t* found) const {
    Words all = splat(~uint64_t{0});
#pragma GCC unroll 4
    for (unsigned nth = 0; nth < kLinesPerKey; ++nth) {
      Line& target = *line(nth, key);
      const uint64_t bits = depths[nth][key];
      if constexpr (kOperation != Operation::kAdd) all = all & test_bits(target, bits);
      if constexpr (kOperation != Operation::kContains) set_bits(target, bits);
    }
    if constexpr (kOperation != Operation::kAdd) hn::StoreMaskBits(kWords, top_bits(all), found);
  }
};

// The answers of a chunk, given for each key whether its bits were all set.
HWY_INLINE uint64_t answer_word(Operation operation, uint64_t were_set, uint64_t valid) {
  return (operation == Operation::kAddNew ? ~were_set : were_set) & valid;
}

// Probes all that `feed` gives, in order, and returns the number of yes answers. Lines are
// prefetched `lookahead` chunks before their turn.
template <Operation kOperation, unsigned kLinesPerKey, class Feed>
HWY_NOINLINE size_t probe(Feed& feed, const Job& job, Answers::Form form, unsigned lookahead) {
  std::array<Probes<kLinesPerKey>, kMaxLookahead + 1> ring;
  Line* const lines = job.lines;
  const uint32_t line_count = job.shape.line_count;
  Line sink{};
  ChunkBytes found{};
  size_t yes = 0;
  // Even with no prefetching, a chunk's lead lets its hashing overlap the probes of the one before.
  const unsigned lead = std::max(lookahead, 1U);

  for (size_t located = 0, probed = 0;; ++probed) {
    // Normally this takes in one chunk, whose prefetches are spread between the probes below.
    const Probes<kLinesPerKey>* upcoming = nullptr;
    while (located <= probed + lead) {
      const HashChunk chunk = feed.next();
      if (chunk.count == 0) break;
      auto& probes = ring[located++ % ring.size()];
      probes.locate(chunk, lines, line_count);
      if constexpr (kOperation != Operation::kContains) probes.divert_nulls(sink);
      if (lookahead == 0) continue;
      if (located > probed + lead && chunk.count == kChunk) {
        upcoming = &probes;
      } else {
        for (size_t key = 0; key < chunk.count; ++key) probes.prefetch_key(key);
      }
    }
    if (probed == located) return yes;

    const auto& current = ring[probed % ring.size()];
    const size_t count = current.count;
    if (count < kChunk) {
      for (size_t key = 0; key < count; ++key) {
        current.template probe_key<kOperation>(key, found.bytes + key);
      }
    } else if (upcoming != nullptr) {
#pragma GCC unroll 8
      for (size_t key = 0; key < kChunk; ++key) {
        upcoming->prefetch_key(key);
        current.template probe_key<kOperation>(key, found.bytes + key);
      }
    } else {
#pragma GCC unroll 8
      for (size_t key = 0; key < kChunk; ++key) {
        current.template probe_key<kOperation>(key, found.bytes + key);
      }
    }
    if constexpr (kOperation != Operation::kAdd) {
      const uint64_t word = answer_word(kOperation, equal_bytes(found, kAllLanes), current.valid);
      yes += deliver({form, current.answer_bytes}, current.position, count, word);
    }
  }
}

// Calls `function` with the run-time value as a compile-time one.
template <class Function>
auto with_operation(Operation operation, const Function& function) {
  using enum Operation;
  if (operation == kAdd) return function(std::integral_constant<Operation, kAdd>());
  if (operation == kAddNew) return function(std::integral_constant<Operation, kAddNew>());
  return function(std::integral_constant<Operation, kContains>());
}

template <unsigned kCandidate = 1, class Function>
auto with_lines_per_key(const Shape& shape, const Function& function) {
  if constexpr (kCandidate < kMaxLinesPerKey) {
    if (shape.lines_per_key != kCandidate) {
      return with_lines_per_key<kCandidate + 1>(shape, function);
    }
  }
  return function(std::integral_constant<unsigned, kCandidate>());
}

inline size_t probe_keys(const Job& job, Range keys, unsigned lookahead) {
  KeyFeed feed(job, keys);
  return with_operation(job.operation, [&](auto operation) {
    return with_lines_per_key(job.shape, [&](auto lines_per_key) {
      return probe<decltype(operation)::value, decltype(lines_per_key)::value>(
          feed, job, job.answers.form, lookahead);
    });
  });
}

inline void add_share(const Job& job, Range lines, unsigned lookahead) {
  ShareFeed feed(job, lines);
  probe<Operation::kAdd, 1>(feed, job, Answers::Form::kCountOnly, lookahead);
}

}  // namespace bloomline::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
