#include <cuco/bloom_filter.cuh>
#include <memory>

#include "bench/gpu/peers.h"

namespace bloomline::bench {
namespace {

// cuco's quickest hash of 64 bits, and the one that Bloomline mixes numbers with.
template <class Key>
using Hash = cuco::murmurhash3_fmix_64<Key>;

// cuco's default policy takes the block as the hash modulo their number, and the bits from the low
// end of the same hash. So that number must be odd, or the keys of a block would share their bits.
template <class Word>
using EightWords = cuco::default_filter_policy<Hash<uint64_t>, Word, 8>;

// cuco's Arrow policy leaves all but the first 128 MiB unused, and divides for each key. This one
// picks the block as later versions of cuco do by default.
struct UnboundedArrow : cuco::arrow_filter_policy<uint64_t, Hash> {
  template <class Extent>
  __device__ uint32_t block_index(uint64_t hash, Extent block_count) const {
    return __umulhi(static_cast<uint32_t>(hash >> 32), static_cast<uint32_t>(block_count));
  }
};

template <class Policy>
Peer cuco_filter(const char* name, size_t filter_bytes) {
  using Filter =
      cuco::bloom_filter<uint64_t, cuco::extent<size_t>, ::cuda::thread_scope_device, Policy>;
  using Keys = cuda::DeviceSpan<const uint64_t>;
  constexpr size_t kBlockBytes = Policy::words_per_block * sizeof(typename Policy::word_type);
  const auto filter = std::make_shared<Filter>((filter_bytes / kBlockBytes - 1) | 1);
  return {name, [=] { filter->clear_async(); },
          [=](Keys keys) { filter->add_async(keys.get(), keys.get() + keys.size()); },
          [=](Keys keys, uint8_t* hits) {
            filter->contains_async(keys.get(), keys.get() + keys.size(),
                                   reinterpret_cast<bool*>(hits));
          }};
}

}  // namespace

std::vector<Peer> make_peers(size_t filter_bytes) {
  return {cuco_filter<EightWords<uint32_t>>("cuco, 32-byte block", filter_bytes),
          cuco_filter<EightWords<uint64_t>>("cuco, 64-byte block", filter_bytes),
          cuco_filter<UnboundedArrow>("cuco, Arrow's block", filter_bytes)};
}

}  // namespace bloomline::bench
