// Peers for the benchmark to meet on the host: one that errs far too often, and on demand one that
// loses keys.
#include "bench/gpu/peers.h"

#include <cstdlib>

#include "cuda/runtime.h"

namespace bloomline::bench {
namespace {

Peer always_answering(const char* name, int answer) {
  using Keys = cuda::DeviceSpan<const uint64_t>;
  return {name, [] {}, [](Keys /*keys*/) {},
          [=](Keys keys, uint8_t* hits) {
            cuda::require(cudaMemsetAsync(hits, answer, keys.size(), nullptr), "answer");
          }};
}

}  // namespace

std::vector<Peer> make_peers(size_t /*filter_bytes*/) {
  std::vector peers{always_answering("always yes", 1)};
  if (std::getenv("WITH_BROKEN_PEER") != nullptr) peers.push_back(always_answering("always no", 0));
  return peers;
}

}  // namespace bloomline::bench
