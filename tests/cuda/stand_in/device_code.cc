// The backend's CUDA sources, as plain C++.
// NOLINTBEGIN(bugprone-suspicious-include)
#include "cuda/algorithms.cu"
#include "cuda/kernels.cu"
// NOLINTEND(bugprone-suspicious-include)
