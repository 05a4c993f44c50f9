// The card's limits: the memory accesses that a key needs, with no key and no answer.
#pragma once

#include <bloomline/cuda.h>

#include <cstddef>

namespace bloomline::bench {

/// Each puts `count` accesses to whole random lines on the default stream.
void read_random_lines(cuda::DeviceSpan<Line> lines, size_t count, unsigned multiprocessors);
void set_bits_in_random_lines(cuda::DeviceSpan<Line> lines, size_t count, unsigned multiprocessors);

}  // namespace bloomline::bench
