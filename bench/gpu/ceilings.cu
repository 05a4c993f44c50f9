#include "bench/gpu/ceilings.h"

#include "cuda/warp.h"

namespace bloomline::bench {
namespace {

// Calls `access(line, part)` for the `kLanes` lines of this lane's group, of each of which the lane
// has one part.
template <unsigned kLanes, class Access>
__device__ void for_random_lines(size_t count, uint32_t line_count, const Access& access) {
  cuda::for_each_tile(count, [&](size_t i) {
    uint64_t random = spec::mix(~(i / kLanes)) | 1;
#pragma unroll
    for (unsigned turn = 0; turn < kLanes; ++turn) {
      access(spec::line_index(random, line_count), i % kLanes);
      random *= spec::kMixFirst;
    }
  });
}

__global__ void read_kernel(Line* lines, uint32_t line_count, size_t count) {
  uint64_t sum = 0;
  for_random_lines<4>(count, line_count, [&](size_t line, unsigned part) {
    const ulonglong2 words = __ldg(reinterpret_cast<const ulonglong2*>(lines + line) + part);
    sum += words.x ^ words.y;
  });
  if (sum == spec::kGoldenStep) lines->words[0] = sum;  // So that the loads must be made.
}

__global__ void atomic_kernel(Line* lines, uint32_t line_count, size_t count) {
  for_random_lines<kWordsPerLine>(count, line_count, [&](size_t line, unsigned word) {
    cuda::atomic_or(&lines[line].words[word], uint64_t{1} << word);
  });
}

}  // namespace

void read_random_lines(cuda::DeviceSpan<Line> lines, size_t count, unsigned multiprocessors) {
  cuda::launch({nullptr, multiprocessors}, cuda::Grid::kResident, count, read_kernel, lines.get(),
               static_cast<uint32_t>(lines.size()), count);
}

void set_bits_in_random_lines(cuda::DeviceSpan<Line> lines, size_t count,
                              unsigned multiprocessors) {
  cuda::launch({nullptr, multiprocessors}, cuda::Grid::kResident, count, atomic_kernel, lines.get(),
               static_cast<uint32_t>(lines.size()), count);
}

}  // namespace bloomline::bench
