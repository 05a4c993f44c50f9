// Other GPU Bloom filters.
#pragma once

#include <bloomline/cuda_memory.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace bloomline::bench {

/// Its calls put their work on the default stream.
struct Peer {
  std::string name;
  std::function<void()> clear;
  std::function<void(cuda::DeviceSpan<const uint64_t> keys)> add;
  std::function<void(cuda::DeviceSpan<const uint64_t> keys, uint8_t* hits)> contains;
};

/// Empty filters of this size; none if the build found no cuCollections.
std::vector<Peer> make_peers(size_t filter_bytes);

}  // namespace bloomline::bench
