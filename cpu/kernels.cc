// Compiles the kernels for each SIMD target.
#include "cpu/kernels.h"

// Everything that the kernels include, so that none of it is compiled for one target alone.
#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstring>
#include <type_traits>
#include <variant>

#include "bloomline/prefetch.h"
#include "bloomline/simd.h"
#include "cpu/hash_strings.h"
#include "cpu/specialise.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels.cc"
#include <hwy/foreach_target.h>  // Must come before highway.h.
#include <hwy/highway.h>

#include "cpu/combine-inl.h"
#include "cpu/few-inl.h"
#include "cpu/hash-inl.h"
#include "cpu/partition-inl.h"
#include "cpu/probe-inl.h"
#include "cpu/single-inl.h"

namespace bloomline::cpu::HWY_NAMESPACE {

const Kernels* target_kernels() {
  static constexpr Kernels kKernels{.hash = hash,
                                    .chain = chain,
                                    .has_large_float = has_large_float,
                                    .test_and_add_one = test_and_add_one,
                                    .contains_one = contains_one,
                                    .probe_few = probe_few,
                                    .add_few_integers = add_few_integers,
                                    .query_few_integers = query_few_integers,
                                    .probe_keys = probe_keys,
                                    .add_to_line_range = add_to_line_range,
                                    .scatter = scatter,
                                    .probe_slices = probe_slices,
                                    .gather = gather,
                                    .select = select,
                                    .store_bitmap = store_bitmap,
                                    .count_bits = count_bits,
                                    .unite = unite,
                                    .intersect = intersect};
  return &kKernels;
}

}  // namespace bloomline::cpu::HWY_NAMESPACE

#if HWY_ONCE
namespace bloomline::cpu {

const Kernels* compiled_kernels(size_t target_number) {
  const auto instance = BLOOMLINE_INSTANCES(target_kernels).at(target_number);
  return instance != nullptr ? instance() : nullptr;
}

}  // namespace bloomline::cpu
#endif
