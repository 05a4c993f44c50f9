// Compiles the probes for each SIMD target.
#include "exact/probes.h"

// Everything that the probes include, so that none of it is compiled for one target alone.
#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "bloomline/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "exact/probes.cc"
#include <hwy/foreach_target.h>  // Must come before highway.h.
#include <hwy/highway.h>

#include "exact/probes-inl.h"

#if HWY_ONCE
namespace bloomline::exact {

const Probes& probes() { return *BLOOMLINE_DISPATCH(kProbes); }

}  // namespace bloomline::exact
#endif
