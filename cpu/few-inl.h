// Probing a batch that is too small to fill the pipeline: locate all keys, then probe them all.

// Highway includes this once for each target, and toggles the guard in between.
#if defined(BLOOMLINE_CPU_FEW_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef BLOOMLINE_CPU_FEW_INL_H
#undef BLOOMLINE_CPU_FEW_INL_H
#else
#define BLOOMLINE_CPU_FEW_INL_H
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <bit>

#include "cpu/probe-inl.h"

HWY_BEFORE_NAMESPACE();
namespace bloomline::cpu::HWY_NAMESPACE {

// Copies fewer than a group of integers, and fills the group with zeros.
HWY_INLINE void pad_group(const uint64_t* integers, size_t count, uint64_t* group) {
#if HWY_TARGET != HWY_AVX3  // Elsewhere a masked load may read the lanes that it leaves out.
  for (size_t i = 0; i < kGroup; ++i) group[i] = i < count ? integers[i] : 0;
#else
  for (size_t i = 0; i < kGroup; i += kLanes) {
    const auto wanted = hn::FirstN(kWords, count - std::min(i, count));
    hn::Store(hn::MaskedLoad(wanted, kWords, integers + i), kWords, group + i);
  }
#endif
}

// Prefetches each group's cache lines a few groups before it is probed. Prefetching all of them at
// once is slower: 128 adds then take almost 50% longer.
template <unsigned kLinesPerKey>
class Fetcher {
 public:
  HWY_INLINE Fetcher(LineFinder finder, std::span<const Probes<kLinesPerKey>> groups)
      : finder_(finder),
        groups_(groups.first(finder.line_count > kMostCachedLines ? groups.size() : 0)) {
    for (size_t i = 0; i < std::min(kGroupsAhead, groups_.size()); ++i) groups_[i].fetch(finder_);
  }

  HWY_INLINE void before_probing(size_t group) const {
    if (group + kGroupsAhead < groups_.size()) groups_[group + kGroupsAhead].fetch(finder_);
  }

 private:
  static constexpr size_t kGroupsAhead = 8 / kLinesPerKey;

  LineFinder finder_;
  std::span<const Probes<kLinesPerKey>> groups_;  // Empty if the filter fits the nearest caches.
};

template <Operation kOperation, unsigned kLinesPerKey>
HWY_NOINLINE size_t probe_few_as(const Job& job) {
  const Keys& keys = *job.keys;
  const size_t count = keys.size();
  const size_t whole_groups = count / kGroup;
  const size_t group_count = divide_up(count, kGroup);
  const LineFinder finder{job.lines, job.shape.line_count};

  std::array<Probes<kLinesPerKey>, kFewKeys / kGroup> groups;
  alignas(64) uint64_t buffer[kFewKeys];
  if (const uint64_t* integers = integers_of_64_bits(keys)) {
    const uint64_t offset = spec::seed_offset(job.shape.seed);
    for (size_t i = 0; i < whole_groups; ++i) {
      groups[i].locate(finder, {integers, count, Run::kIntegers, offset}, i * kGroup);
    }
    if (whole_groups < group_count) {
      pad_group(integers + whole_groups * kGroup, count % kGroup, buffer);
      groups[whole_groups].locate(finder, {buffer, kGroup, Run::kIntegers, offset}, 0);
    }
  } else {
    std::fill_n(buffer + (group_count - 1) * kGroup, kGroup, 0);
    hash_for(job, 0, {buffer, count});
    for (size_t i = 0; i < group_count; ++i) groups[i].locate(finder, {buffer, count}, i * kGroup);
  }

  const Fetcher<kLinesPerKey> fetcher(finder, {groups.data(), group_count});
  size_t yes = 0;
  alignas(64) uint8_t found[kChunk + 8];
  for (size_t first = 0; first < count; first += kChunk) {
    const size_t size = std::min(kChunk, count - first);
    const uint64_t valid = keys.valid_bits(first, size);
    for (size_t i = 0; i < size; i += kGroup) {
      const size_t group = (first + i) / kGroup;
      fetcher.before_probing(group);
      groups[group].template probe<kOperation>(finder, valid >> i, found + i);
    }
    if constexpr (kOperation != Operation::kAdd) {
      const uint64_t present = equal_bytes(found, kAllLanes);
      const uint64_t word = valid & (kOperation == Operation::kAddNew ? ~present : present);
      store_answers(job.answers, first, size, word);
      yes += std::popcount(word);
    }
  }
  return yes;
}

inline size_t probe_few(const Job& job) {
  if (job.keys->size() == 0) return 0;
  return with_operation(job.operation, [&](auto operation) {
    return with_lines_per_key(job.shape, [&](auto lines_per_key) {
      return probe_few_as<decltype(operation)::value, decltype(lines_per_key)::value>(job);
    });
  });
}

// Calls `probe(i, line, depths)` for each of a few integers, in order, for a filter with one cache
// line a key. This is the commonest call in a service, and setting up a `Job` for it would take as
// long as ten keys do.
template <class Probe>
HWY_INLINE void for_each_line(Line* lines, Shape shape, std::span<const uint64_t> keys,
                              const Probe& probe) {
  const LineFinder finder{lines, shape.line_count};
  const size_t group_count = keys.size() / kGroup;
  const Run run{keys.data(), keys.size(), Run::kIntegers, spec::seed_offset(shape.seed)};
  std::array<Probes<1>, kFewKeys / kGroup> groups;
  for (size_t i = 0; i < group_count; ++i) groups[i].locate(finder, run, i * kGroup);
  const Fetcher<1> fetcher(finder, {groups.data(), group_count});
  for (size_t i = 0; i < group_count; ++i) {
    fetcher.before_probing(i);
#pragma GCC unroll 8
    for (size_t key = 0; key < kGroup; ++key) {
      probe(i * kGroup + key, *finder.line(groups[i].places[0][key]), groups[i].depths[0][key]);
    }
  }
  for (size_t i = group_count * kGroup; i < keys.size(); ++i) {
    const uint64_t hash = spec::hash(keys[i], shape.seed);
    probe(i, lines[spec::line_index(hash, shape.line_count)], bit_depths(hash));
  }
}

inline void add_few_integers(Line* lines, const Shape& shape, std::span<const uint64_t> keys) {
  for_each_line(lines, shape, keys,
                [](size_t /*i*/, Line& line, uint64_t depths)
                    BLOOMLINE_INLINE_LAMBDA { set_bits(line, depths); });
}

inline size_t query_few_integers(const Line* lines, const Shape& shape,
                                 std::span<const uint64_t> keys, uint8_t* flags) {
  size_t yes = 0;
  for_each_line(const_cast<Line*>(lines), shape, keys,
                [&](size_t i, const Line& line, uint64_t depths) BLOOMLINE_INLINE_LAMBDA {
                  const auto found = static_cast<uint8_t>(has_bits(line, depths));
                  flags[i] = found;
                  yes += found;
                });
  return yes;
}

}  // namespace bloomline::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
