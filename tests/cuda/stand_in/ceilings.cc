// The benchmark's CUDA source, as plain C++.
#include "bench/gpu/ceilings.cu"  // NOLINT(bugprone-suspicious-include)
