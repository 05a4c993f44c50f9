// Loops over whole filters: counting bits, union and intersection.

// Highway includes this once for each target, and toggles the guard in between.
#if defined(BLOOMLINE_CPU_COMBINE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef BLOOMLINE_CPU_COMBINE_INL_H
#undef BLOOMLINE_CPU_COMBINE_INL_H
#else
#define BLOOMLINE_CPU_COMBINE_INL_H
#endif

#include <hwy/highway.h>

#include <span>

#include "bloomline/prefetch.h"
#include "cpu/spec-inl.h"

HWY_BEFORE_NAMESPACE();
namespace bloomline::cpu::HWY_NAMESPACE {

enum class Combine { kKeep, kUnite, kIntersect };

// Returns the number of bits set in the result. Memory is the bottleneck, so counting is free here,
// and it spares the check for overfilling a second pass.
template <Combine kCombine, class LineType>
uint64_t combine_and_count(std::span<LineType> lines, const Line* other) {
  constexpr size_t kBytesAhead = 2048;
  Words total = splat(0);
  for (size_t i = 0; i < lines.size(); ++i) {
    prefetch(&lines[i], kBytesAhead);
    if constexpr (kCombine != Combine::kKeep) prefetch(other + i, kBytesAhead);
    for (size_t word = 0; word < kWordsPerLine; word += kLanes) {
      Words bits = hn::Load(kWords, lines[i].words + word);
      if constexpr (kCombine != Combine::kKeep) {
        const Words theirs = hn::Load(kWords, other[i].words + word);
        bits = kCombine == Combine::kUnite ? bits | theirs : bits & theirs;
        hn::Store(bits, kWords, lines[i].words + word);
      }
      total = total + hn::PopulationCount(bits);
    }
  }
  return hn::GetLane(hn::SumOfLanes(kWords, total));
}

inline uint64_t count_bits(std::span<const Line> lines) {
  return combine_and_count<Combine::kKeep>(lines, nullptr);
}

inline uint64_t unite(std::span<Line> lines, const Line* other) {
  return combine_and_count<Combine::kUnite>(lines, other);
}

inline uint64_t intersect(std::span<Line> lines, const Line* other) {
  return combine_and_count<Combine::kIntersect>(lines, other);
}

}  // namespace bloomline::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
