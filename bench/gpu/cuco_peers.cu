#include <cuco/bloom_filter.cuh>
#include <memory>

#include "bench/gpu/peers.h"

namespace bloomline::bench {
namespace {

template <class Policy>
Peer cuco_filter(const char* name, size_t filter_bytes) {
  using Filter =
      cuco::bloom_filter<uint64_t, cuco::extent<size_t>, ::cuda::thread_scope_device, Policy>;
  using Keys = cuda::DeviceSpan<const uint64_t>;
  const auto filter = std::make_shared<Filter>(
      filter_bytes / (Policy::words_per_block * sizeof(typename Policy::word_type)));
  return {name, [=] { filter->clear_async(); },
          [=](Keys keys) { filter->add_async(keys.get(), keys.get() + keys.size()); },
          [=](Keys keys, uint8_t* hits) {
            filter->contains_async(keys.get(), keys.get() + keys.size(),
                                   reinterpret_cast<bool*>(hits));
          }};
}

template <class Word>
using EightWords = cuco::default_filter_policy<cuco::xxhash_64<uint64_t>, Word, 8>;

}  // namespace

std::vector<Peer> make_peers(size_t filter_bytes) {
  return {cuco_filter<EightWords<uint32_t>>("cuco, 32-byte block", filter_bytes),
          cuco_filter<EightWords<uint64_t>>("cuco, 64-byte block", filter_bytes),
          cuco_filter<cuco::arrow_filter_policy<uint64_t>>("cuco, Arrow's block", filter_bytes)};
}

}  // namespace bloomline::bench
