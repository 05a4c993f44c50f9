// Compiles the kernels for each SIMD target, and lists the ones that this processor can run.
#include "cpu/kernels.h"

// Everything that the kernels include, so that none of it is compiled for one target alone.
#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstring>
#include <type_traits>
#include <variant>

#include "cpu/hash_strings.h"
#include "cpu/prefetch.h"
#include "cpu/specialise.h"

// Other targets add nothing that these loops use, or have vectors longer than a line. The bit after
// HWY_NEON is the target without AES, which Highway 1.0.3 has neither a name nor code for.
#define BLOOMLINE_NEON (HWY_NEON | HWY_NEON << 1)
#define HWY_DISABLED_TARGETS \
  (~(HWY_AVX3 | HWY_AVX2 | HWY_SSE4 | BLOOMLINE_NEON | HWY_EMU128 | HWY_SCALAR))
// Keep the scalar fallback even where the compiler's baseline is better.
#define HWY_COMPILE_ALL_ATTAINABLE

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels.cc"
#include <hwy/foreach_target.h>  // Must come before highway.h.
#include <hwy/highway.h>

#include "cpu/combine-inl.h"
#include "cpu/hash-inl.h"
#include "cpu/partition-inl.h"
#include "cpu/probe-inl.h"
#include "cpu/single-inl.h"

namespace bloomline::cpu::HWY_NAMESPACE {

const Kernels* target_kernels() {
  static constexpr Kernels kKernels{.target = HWY_TARGET == HWY_AVX3               ? "avx512"
                                              : HWY_TARGET == HWY_AVX2             ? "avx2"
                                              : HWY_TARGET == HWY_SSE4             ? "sse4"
                                              : (HWY_TARGET & BLOOMLINE_NEON) != 0 ? "neon"
                                                                                   : "scalar",
                                    .hash = hash,
                                    .chain = chain,
                                    .has_large_float = has_large_float,
                                    .test_and_add_one = test_and_add_one,
                                    .contains_one = contains_one,
                                    .probe_few = probe_few,
                                    .probe_keys = probe_keys,
                                    .add_share = add_share,
                                    .scatter = scatter,
                                    .probe_slices = probe_slices,
                                    .gather = gather,
                                    .count_bits = count_bits,
                                    .unite = unite,
                                    .intersect = intersect};
  return &kKernels;
}

}  // namespace bloomline::cpu::HWY_NAMESPACE

#if HWY_ONCE
namespace bloomline::cpu {

HWY_EXPORT(target_kernels);

const std::vector<const Kernels*>& supported_kernels() {
  static const auto kSupported = [] {
    const auto& table = HWY_DISPATCH_TABLE(target_kernels);
    std::vector<const Kernels*> supported;
    for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
      hwy::ChosenTarget chosen;
      chosen.Update(target);
      const Kernels* next = table[std::size(table) == 1 ? 0 : chosen.GetIndex()]();
      if (supported.empty() || next->target != supported.back()->target) supported.push_back(next);
    }
    return supported;
  }();
  return kSupported;
}

}  // namespace bloomline::cpu
#endif
