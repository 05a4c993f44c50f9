#include "bench/gpu/view_kernels.h"

#include "cuda/warp.h"

namespace bloomline::bench {
namespace {

__global__ void ask_for_numbers(const cuda::DeviceView view, const uint64_t* keys, size_t count,
                                uint8_t* hits) {
  cuda::for_each_tile(count, [&](size_t i) {
    if (i < count) hits[i] = view.contains(keys[i]) ? 1 : 0;
  });
}

__global__ void ask_for_strings(const cuda::DeviceView view, const uint64_t* offsets,
                                const char* bytes, size_t count, uint8_t* hits) {
  cuda::for_each_tile(count, [&](size_t i) {
    if (i < count) hits[i] = view.contains(bytes + offsets[i], offsets[i + 1] - offsets[i]) ? 1 : 0;
  });
}

}  // namespace

void ask_view(const cuda::DeviceView& view, cuda::DeviceSpan<const uint64_t> keys,
              cuda::DeviceSpan<uint8_t> hits) {
  cuda::launch({}, cuda::Grid::kInOrder, keys.size(), ask_for_numbers, view, keys.get(),
               keys.size(), hits.get());
}

void ask_view(const cuda::DeviceView& view, cuda::DeviceSpan<const uint64_t> offsets,
              cuda::DeviceSpan<const char> bytes, cuda::DeviceSpan<uint8_t> hits) {
  const size_t count = offsets.size() - 1;
  cuda::launch({}, cuda::Grid::kInOrder, count, ask_for_strings, view, offsets.get(), bytes.get(),
               count, hits.get());
}

}  // namespace bloomline::bench
