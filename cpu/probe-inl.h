// The probing loop: hash some keys, prefetch their cache lines, and a while later set or test their
// bits.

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

#include "bloomline/prefetch.h"
#include "cpu/answers-inl.h"
#include "cpu/feed-inl.h"
#include "cpu/kernels.h"
#include "cpu/spec-inl.h"
#include "cpu/specialise.h"

HWY_BEFORE_NAMESPACE();
namespace bloomline::cpu::HWY_NAMESPACE {

// Finds a hash's cache line in two steps: `places` works on a vector of hashes, and `line` on one
// of its results. With 512-bit vectors, `places` computes the addresses. Shorter vectors are busy
// enough with hashing, so there it returns the hashes, and `line` does the multiplication.
struct LineFinder {
  static constexpr bool kInVectors = kLanes == kWordsPerLine;

  Line* lines;
  uint32_t line_count;

  [[nodiscard]] HWY_INLINE Words places(Words hashes) const {
    if constexpr (!kInVectors) return hashes;
    return splat(std::bit_cast<uint64_t>(lines)) +
           hn::ShiftLeft<std::countr_zero(sizeof(Line))>(line_index(hashes, line_count));
  }

  [[nodiscard]] HWY_INLINE Line* line(uint64_t place) const {
    return kInVectors ? std::bit_cast<Line*>(place) : lines + spec::line_index(place, line_count);
  }
};

// A group of keys that is ready to be probed: for each of a key's cache lines, its place (see
// `LineFinder`) and its bits (see `bit_depths`).
template <unsigned kLinesPerKey>
struct Probes {
  alignas(64) uint64_t places[kLinesPerKey][kGroup];
  alignas(64) uint64_t depths[kLinesPerKey][kGroup];

  HWY_INLINE void locate(LineFinder finder, const Run& run, size_t first) {
    run.hash_group(first, [&](size_t key, Words key_hashes) BLOOMLINE_INLINE_LAMBDA {
#pragma GCC unroll 4
      for (unsigned nth = 0; nth < kLinesPerKey; ++nth) {
        const Words hashes = line_hash(key_hashes, nth);
        hn::Store(finder.places(hashes), kWords, places[nth] + key);
        hn::Store(bit_depths(hashes), kWords, depths[nth] + key);
      }
    });
  }

  HWY_INLINE void fetch(LineFinder finder) const {
    for (const auto& of_one_line : places) {
#pragma GCC unroll 8
      for (const uint64_t place : of_one_line) prefetch(finder.line(place));
    }
  }

  // Leaves kAllLanes in a key's byte of `found` if its bits were all set.
  template <Operation kOperation>
  HWY_INLINE void probe(LineFinder finder, uint8_t valid, uint8_t* found) const {
    for_each_valid(valid, [&](size_t key) BLOOMLINE_INLINE_LAMBDA {
      Words all = splat(~uint64_t{0});
#pragma GCC unroll 4
      for (unsigned nth = 0; nth < kLinesPerKey; ++nth) {
        Line& line = *finder.line(places[nth][key]);
        const uint64_t bits = depths[nth][key];
        if constexpr (kOperation != Operation::kAdd) all = all & test_bits(line, bits);
        if constexpr (kOperation != Operation::kContains) set_bits(line, bits);
      }
      if constexpr (kOperation != Operation::kAdd) {
        hn::StoreMaskBits(kWords, top_bits(all), found + key);
      }
    });
  }
};

// A slice of the filter that will be probed next. It is prefetched in order meanwhile, `pace` cache
// lines for each group of keys.
struct Preload {
  const Line* lines = nullptr;
  size_t count = 0;
  size_t pace = 0;
  size_t done = 0;

  // May run past `count`, which is harmless.
  HWY_INLINE void step() {
#pragma GCC unroll 1
    for (const size_t goal = done + pace; done < goal; ++done) prefetch(lines, done * sizeof(Line));
  }
};

// A ring of the groups that have been hashed, and that wait for their cache lines to arrive.
template <unsigned kLinesPerKey>
class Pipeline {
 public:
  // Even with no prefetching, hashing runs a chunk ahead, so that no probe waits for it.
  Pipeline(const Job& job, unsigned lookahead)
      : finder_{job.lines, job.shape.line_count},
        lead_(std::max(lookahead, 1U) * kChunk),
        fetches_(lookahead > 0) {}

  [[nodiscard]] size_t lead() const { return lead_; }

  // Takes in the first `lead()` keys.
  HWY_NOINLINE void fill(Run run) {
    located_ = divide_up(run.count, kGroup);
    for (size_t i = 0; i < located_; ++i) group(i).locate(finder_, run, i * kGroup);
    for (size_t i = 0; fetches_ && i < located_; ++i) group(i).fetch(finder_);
  }

  // Probes the keys of `block`, which have waited longest, and takes in those of `run`. Hashing
  // uses the vector units and probing the caches, so alternating them group by group costs little
  // more than either alone. `kIntegers` says that the run is integers, to spare the loop a branch.
  template <Operation kOperation, bool kIntegers = false>
  HWY_NOINLINE void advance(Run run, Block& block, Preload& preload) {
    if constexpr (kIntegers) run.content = Run::kIntegers;
    // Local copies, which the compiler need not load again after each store below.
    const LineFinder finder = finder_;
    const bool fetches = fetches_;
    const size_t lead = lead_ / kGroup;
    const size_t located = located_ += divide_up(run.count, kGroup);
    const size_t count = block.keys.size();
    Preload ahead = preload.done < preload.count ? preload : Preload{};

    size_t oldest = probed_;
    for (size_t first = 0; first < count; first += kGroup, ++oldest) {
      const size_t newest = oldest + lead;
      if (HWY_LIKELY(newest < located)) group(newest).locate(finder, run, first);
      // A query may as well probe for the nulls too, which is quicker than to skip them.
      const uint8_t valid = kOperation == Operation::kContains ? 0xff : block.valid[first / kGroup];
      group(oldest).template probe<kOperation>(finder, valid, block.found + first);
      if (!fetches) continue;
      if (HWY_LIKELY(newest - kFetchLag < located)) group(newest - kFetchLag).fetch(finder);
      ahead.step();
    }
    probed_ = oldest;
    preload = ahead;
  }

 private:
  // Groups by which prefetching trails hashing, so that it does not wait for an address.
  static constexpr size_t kFetchLag = 3;

  HWY_INLINE Probes<kLinesPerKey>& group(size_t number) { return ring_[number % ring_.size()]; }

  std::array<Probes<kLinesPerKey>, (kMaxLookahead + 1) * kChunk / kGroup> ring_;
  LineFinder finder_;
  size_t lead_;
  bool fetches_;
  // Groups so far.
  size_t located_ = 0;
  size_t probed_ = 0;
};

// Probes all that `feed` gives, in order, and returns the number of yes answers. The first key is
// number `first` of the job. Cache lines are prefetched up to `lookahead` chunks ahead.
template <Operation kOperation, unsigned kLinesPerKey, class Feed>
HWY_NOINLINE size_t probe(Feed& feed, const Job& job, size_t first, unsigned lookahead,
                          Preload& preload) {
  Pipeline<kLinesPerKey> pipeline(job, lookahead);
  Run run = feed.next(pipeline.lead());
  pipeline.fill(run);

  Block block;
  size_t yes = 0;
  for (Range waiting{first, first + run.count}; waiting.size() > 0;
       waiting.begin = block.keys.end) {
    run = feed.next(feed.stride());
    waiting.end += run.count;
    block.keys = {waiting.begin, std::min(waiting.begin + feed.stride(), waiting.end)};
    if constexpr (kOperation != Operation::kContains)
      block.cover(block.keys, feed.validity_source());
    if (run.content == Run::kIntegers) {
      // With several cache lines a key the branch costs too little to be worth a second loop.
      pipeline.template advance<kOperation, kLinesPerKey == 1>(run, block, preload);
    } else {
      pipeline.template advance<kOperation>(run, block, preload);
    }
    // A query probes its nulls too, so it can look for them afterwards, with the keys in the cache.
    if constexpr (kOperation == Operation::kContains)
      block.cover(block.keys, feed.validity_source());
    if constexpr (kOperation != Operation::kAdd) yes += deliver(job, block, kAllLanes);
  }
  return yes;
}

inline size_t probe_and_preload(const Job& job, Range keys, unsigned lookahead, Preload& preload) {
  KeyFeed feed(job, keys);
  return with_operation(job.operation, [&](auto operation) {
    return with_lines_per_key(job.shape, [&](auto lines_per_key) {
      return probe<decltype(operation)::value, decltype(lines_per_key)::value>(
          feed, job, keys.begin, lookahead, preload);
    });
  });
}

inline size_t probe_keys(const Job& job, Range keys, unsigned lookahead) {
  // Loading keys across the border of two cache lines slows the loop by 5%. So in a long range, the
  // keys before the first border are done separately, unless that would split a byte of a bitmap.
  constexpr size_t kLeastToAlign = 8 * Block::kMostKeys;
  const uint64_t* integers = integers_of_64_bits(*job.keys);
  Preload nothing;
  size_t yes = 0;
  if (integers != nullptr && keys.size() >= kLeastToAlign &&
      job.answers.form != Answers::Form::kBitmap) {
    const size_t bytes = (0 - std::bit_cast<uintptr_t>(integers + keys.begin)) % sizeof(Line);
    const Range head{keys.begin, keys.begin + bytes / sizeof *integers};
    yes = probe_and_preload(job, head, lookahead, nothing);
    keys.begin = head.end;
  }
  return yes + probe_and_preload(job, keys, lookahead, nothing);
}

inline void add_to_line_range(const Job& job, Range lines, unsigned lookahead) {
  LineRangeFeed feed(job, lines);
  Preload nothing;
  probe<Operation::kAdd, 1>(feed, job, 0, lookahead, nothing);
}

}  // namespace bloomline::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
