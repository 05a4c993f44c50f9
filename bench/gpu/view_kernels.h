// The kernels that a user of `DeviceView` would write: one thread for each key.
#pragma once

#include <bloomline/cuda.h>

#include <cstdint>

namespace bloomline::bench {

/// Each puts its queries on the default stream.
void ask_view(const cuda::DeviceView& view, cuda::DeviceSpan<const uint64_t> keys,
              cuda::DeviceSpan<uint8_t> hits);
void ask_view(const cuda::DeviceView& view, cuda::DeviceSpan<const uint64_t> offsets,
              cuda::DeviceSpan<const char> bytes, cuda::DeviceSpan<uint8_t> hits);

}  // namespace bloomline::bench
