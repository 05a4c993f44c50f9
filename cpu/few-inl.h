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

template <Operation kOperation, unsigned kLinesPerKey>
HWY_NOINLINE size_t probe_few_as(const Job& job) {
  const Keys& keys = *job.keys;
  const size_t count = keys.size();
  const size_t whole_groups = count / kGroup;
  const size_t group_count = divide_up(count, kGroup);
  const LineFinder finder{job.lines, job.shape.line_count};

  std::array<Probes<kLinesPerKey>, kFewKeys / kGroup> groups;
  alignas(64) uint64_t buffer[kFewKeys];
  if (const uint64_t* integers = wide_integers(keys)) {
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
  if (job.shape.line_count > kMostCachedLines) {
    for (size_t i = 0; i < group_count; ++i) groups[i].fetch(finder);
  }

  size_t yes = 0;
  alignas(64) uint8_t found[kChunk + 8];
  for (size_t first = 0; first < count; first += kChunk) {
    const size_t size = std::min(kChunk, count - first);
    const uint64_t valid = keys.valid_bits(first, size);
    for (size_t i = 0; i < size; i += kGroup) {
      groups[(first + i) / kGroup].template probe<kOperation>(finder, valid >> i, found + i);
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

}  // namespace bloomline::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
