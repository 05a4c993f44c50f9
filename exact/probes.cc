// Compiles the probes for each SIMD target, and follows the filter's choice among them.
#include "exact/probes.h"

// Everything that the probes include, so that none of it is compiled for one target alone.
#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "bloomline/machine.h"

// The targets that `simd_targets` can name.
#define HWY_DISABLED_TARGETS \
  (~(HWY_AVX3 | HWY_AVX2 | HWY_SSE4 | HWY_NEON | HWY_NEON << 1 | HWY_EMU128 | HWY_SCALAR))
#define HWY_COMPILE_ALL_ATTAINABLE

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "exact/probes.cc"
#include <hwy/foreach_target.h>  // Must come before highway.h.
#include <hwy/highway.h>

#include "exact/probes-inl.h"

#if HWY_ONCE
namespace bloomline::exact {

const Probes& probes() {
  static constexpr std::pair<std::string_view, const Probes*> kTargets[] = {
      {"avx512", HWY_CHOOSE_AVX3(kProbes)},
      {"avx2", HWY_CHOOSE_AVX2(kProbes)},
      {"sse4", HWY_CHOOSE_SSE4(kProbes)},
      {"neon", HWY_CHOOSE_NEON(kProbes)}};
  const std::string_view in_use = simd_target();
  for (const auto& [name, compiled] : kTargets) {
    if (name == in_use && compiled != nullptr) return *compiled;
  }
  return *HWY_CHOOSE_FALLBACK(kProbes);
}

}  // namespace bloomline::exact
#endif
