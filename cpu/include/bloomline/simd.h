// Not for users: how Bloomline's own files are compiled for several SIMD targets, and pick one.
//
// Include this before <hwy/foreach_target.h>. Then, under HWY_ONCE, `BLOOMLINE_DISPATCH(function)`
// is the instance of a function for the target in use.
//
// Highway's own dispatch is not used. It cannot be told which target to take, short of changing
// that for every other user of Highway in the process, and its shared library can take longer to
// start (4 ms in Debian 12) than the program takes over a small file.
#pragma once

#include <array>
#include <cstddef>

// Other targets add nothing that our loops use, or have vectors longer than a cache line. The bit
// after HWY_NEON is the target without AES, which Highway 1.0.3 has neither a name nor code for.
#define HWY_DISABLED_TARGETS \
  (~(HWY_AVX3 | HWY_AVX2 | HWY_SSE4 | HWY_NEON | HWY_NEON << 1 | HWY_EMU128 | HWY_SCALAR))
// Keep the scalar fallback even where the compiler's baseline is better.
#define HWY_COMPILE_ALL_ATTAINABLE

// HWY_INLINE for a lambda, which does not inherit the target of the function around it.
#define BLOOMLINE_INLINE_LAMBDA HWY_ATTR __attribute__((always_inline))

// Every 64-bit Arm processor has NEON, so there the compiler's baseline is the target.
#ifdef __aarch64__
#define BLOOMLINE_NEON_INSTANCE(function) &HWY_STATIC_DISPATCH(function)
#else
#define BLOOMLINE_NEON_INSTANCE(function) nullptr
#endif

/// The instances of a function in the order of `kSimdTargets`, or null for a target not compiled.
#define BLOOMLINE_INSTANCES(function)                                                        \
  std::array<decltype(HWY_CHOOSE_FALLBACK(function)), bloomline::cpu::kSimdTargets.size()> { \
    HWY_CHOOSE_AVX3(function), HWY_CHOOSE_AVX2(function), HWY_CHOOSE_SSE4(function),         \
        BLOOMLINE_NEON_INSTANCE(function), HWY_CHOOSE_FALLBACK(function)                     \
  }

#define BLOOMLINE_DISPATCH(function) \
  (BLOOMLINE_INSTANCES(function)[bloomline::cpu::simd_target_number()])

namespace bloomline::cpu {

/// Best first.
inline constexpr std::array kSimdTargets{"avx512", "avx2", "sse4", "neon", "scalar"};

/// The place in `kSimdTargets` of the target in use.
size_t simd_target_number();

}  // namespace bloomline::cpu
