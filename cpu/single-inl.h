// Probing for one key.

// Highway includes this once for each target, and toggles the guard in between.
#if defined(BLOOMLINE_CPU_SINGLE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef BLOOMLINE_CPU_SINGLE_INL_H
#undef BLOOMLINE_CPU_SINGLE_INL_H
#else
#define BLOOMLINE_CPU_SINGLE_INL_H
#endif

#include <hwy/highway.h>

#include "cpu/spec-inl.h"

HWY_BEFORE_NAMESPACE();
namespace bloomline::cpu::HWY_NAMESPACE {

// Returns whether the cache line had all the bits.
template <bool kSets, class LineType>
HWY_INLINE bool probe_line(LineType* lines, const Shape& shape, uint64_t line_hash) {
  LineType& line = lines[spec::line_index(line_hash, shape.line_count)];
  const uint64_t depths = bit_depths(line_hash);
  const bool had_all = has_bits(line, depths);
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

}  // namespace bloomline::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
