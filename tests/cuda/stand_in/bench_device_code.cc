// The benchmark's CUDA sources, as plain C++.
// NOLINTBEGIN(bugprone-suspicious-include)
#include "bench/gpu/ceilings.cu"
#include "bench/gpu/view_kernels.cu"
// NOLINTEND(bugprone-suspicious-include)
