// Probing key by key, for single keys and for batches too small to fill a pipeline.

// Highway includes this once for each target, and toggles the guard in between.
#if defined(BLOOMLINE_CPU_SINGLE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef BLOOMLINE_CPU_SINGLE_INL_H
#undef BLOOMLINE_CPU_SINGLE_INL_H
#else
#define BLOOMLINE_CPU_SINGLE_INL_H
#endif

#include <hwy/highway.h>

#include <bit>
#include <cstring>

#include "cpu/hash-inl.h"
#include "cpu/kernels.h"
#include "cpu/prefetch.h"
#include "cpu/spec-inl.h"

HWY_BEFORE_NAMESPACE();
namespace bloomline::cpu::HWY_NAMESPACE {

// Returns whether the line had all the bits.
template <bool kSets, class LineType>
HWY_INLINE bool probe_line(LineType* lines, const Shape& shape, uint64_t line_hash) {
  LineType& line = lines[spec::line_index(line_hash, shape.line_count)];
  const uint64_t depths = ~spec::pattern(line_hash) & kDepthMask;
  const bool had_all = hn::AllTrue(kWords, top_bits(test_bits(line, depths)));
  if constexpr (kSets) set_bits(line, depths);
  return had_all;
}

template <bool kSets, class LineType>
HWY_NOINLINE bool probe_several_lines(LineType* lines, const Shape& shape, uint64_t key_hash) {
  bool had_all = true;
  for (unsigned nth = 0; nth < shape.lines_per_key; ++nth) {
    had_all &= probe_line<kSets>(lines, shape, spec::line_hash(key_hash, nth));
  }
  return had_all;
}

template <bool kSets, class LineType>
HWY_INLINE bool probe_one(LineType* lines, const Shape& shape, uint64_t key_hash) {
  return shape.lines_per_key == 1 ? probe_line<kSets>(lines, shape, key_hash)
                                  : probe_several_lines<kSets>(lines, shape, key_hash);
}

inline bool contains_one(const Line* lines, const Shape& shape, uint64_t key_hash) {
  return probe_one<false>(lines, shape, key_hash);
}

inline bool test_and_add_one(Line* lines, const Shape& shape, uint64_t key_hash) {
  return probe_one<true>(lines, shape, key_hash);
}

inline size_t probe_few(const Job& job) {
  const size_t count = job.keys->size();
  if (count == 0) return 0;
  uint64_t hashes[kFewKeys];
  hash_for(job, 0, {hashes, count});

  // Copies, which the stores below cannot be taken to change.
  const Shape shape = job.shape;
  Line* const lines = job.lines;
  for (size_t i = 0; shape.line_count > kMostCachedLines && i < count; ++i) {
    prefetch(lines + spec::line_index(hashes[i], shape.line_count));
  }

  const uint64_t valid = job.keys->valid_bits(0, count);
  uint64_t yes = 0;
  if (job.operation == Operation::kContains) {
    for (size_t i = 0; i < count; ++i)
      yes |= uint64_t{probe_one<false>(lines, shape, hashes[i])} << i;
    yes &= valid;
  } else {
    for (uint64_t left = valid; left != 0; left &= left - 1) {
      const int i = std::countr_zero(left);
      yes |= uint64_t{!probe_one<true>(lines, shape, hashes[i])} << i;
    }
    if (job.operation == Operation::kAdd) return 0;
  }

  uint8_t* const answers = job.answers.bytes;
  if (job.answers.form == Answers::Form::kFlags) {
#pragma GCC unroll 1
    for (uint64_t i = 0, left = yes; i < count; ++i, left >>= 1) answers[i] = left & 1;
  } else if (job.answers.form == Answers::Form::kBitmap) {
    std::memcpy(answers, &yes, divide_up(count, 8));
  }
  return std::popcount(yes);
}

}  // namespace bloomline::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
