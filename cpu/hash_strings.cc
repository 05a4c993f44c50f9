#include "cpu/hash_strings.h"

#include <algorithm>

#include "bloomline/prefetch.h"

#define XXH_INLINE_ALL  // A call into the shared library would cost as much as hashing a word.
#include <xxhash.h>

namespace bloomline::cpu {
namespace {

// Far enough to cover a trip to memory at a few nanoseconds a string.
constexpr size_t kStringsAhead = 64;
// In a longer string the processor's own prefetcher takes over.
constexpr size_t kMostBytesFetched = 256;

template <class Strings>
[[gnu::always_inline]] inline void hash_run(Strings strings, size_t size, size_t first,
                                            uint64_t seed, std::span<uint64_t> hashes) {
  const size_t ahead = std::min(kStringsAhead, size - first - hashes.size());
  for (size_t i = 0; i < hashes.size(); ++i) {
    if constexpr (std::is_pointer_v<Strings>) {
      prefetch(strings + first + i, 3 * kStringsAhead * sizeof *strings);
    }
    const std::string_view upcoming = strings[first + i + ahead];
    prefetch(upcoming.data());
    if (upcoming.size() > sizeof(Line)) [[unlikely]] {
      const size_t bytes = std::min(upcoming.size(), kMostBytesFetched);
      for (size_t byte = sizeof(Line); byte < bytes; byte += sizeof(Line)) {
        prefetch(upcoming.data(), byte);
      }
    }
    const std::string_view key = strings[first + i];
    hashes[i] = XXH3_64bits_withSeed(key.data(), key.size(), seed);
  }
}

}  // namespace

template <class Strings>
[[gnu::flatten]] void hash_strings(Strings strings, size_t size, size_t first, uint64_t seed,
                                   std::span<uint64_t> hashes) {
  // With the default seed known, the compiler folds XXH3's secret into constants.
  if (seed == 0) {
    hash_run(strings, size, first, 0, hashes);
  } else {
    hash_run(strings, size, first, seed, hashes);
  }
}

template <class Strings>
using Signature = void(Strings, size_t, size_t, uint64_t, std::span<uint64_t>);
template Signature<const std::string_view*> hash_strings;
template Signature<const std::string*> hash_strings;
template Signature<PackedStrings<uint32_t>> hash_strings;
template Signature<PackedStrings<uint64_t>> hash_strings;
template Signature<FixedStrings> hash_strings;

}  // namespace bloomline::cpu
