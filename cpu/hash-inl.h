// From keys of any type to their hashes.

// Highway includes this once for each target, and toggles the guard in between.
#if defined(BLOOMLINE_CPU_HASH_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef BLOOMLINE_CPU_HASH_INL_H
#undef BLOOMLINE_CPU_HASH_INL_H
#else
#define BLOOMLINE_CPU_HASH_INL_H
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <span>
#include <type_traits>
#include <variant>

#include "bloomline/prefetch.h"
#include "cpu/hash_strings.h"
#include "cpu/job.h"
#include "cpu/spec-inl.h"

HWY_BEFORE_NAMESPACE();
namespace bloomline::cpu::HWY_NAMESPACE {

// Keys are prefetched this far ahead, since the processor's own prefetcher stops at each 4 KiB
// border.
inline constexpr size_t kKeyBytesAhead = 4096;

// Times are hashed as integers, once they are multiplied by their `unit` to give nanoseconds.
template <bool kHasUnit, class T>
HWY_NOINLINE void hash_numbers(const T* numbers, uint64_t unit, uint64_t seed,
                               std::span<uint64_t> hashes) {
  const Words offset = splat(spec::seed_offset(seed));
  size_t i = 0;
  for (; i + kWordsPerLine <= hashes.size(); i += kWordsPerLine) {
    prefetch(numbers + i, kKeyBytesAhead);
    for (size_t lane = 0; lane < kWordsPerLine; lane += kLanes) {
      Words value = load_wide(numbers + i + lane);
      if constexpr (std::is_floating_point_v<T>) {
        value = kConvertsDoubles && are_below_2_to_53(value) ? canonical_small_float(value)
                                                             : canonical_float(value);
      }
      if constexpr (kHasUnit) value = value * splat(unit);
      hn::StoreU(mix(value + offset), kWords, hashes.data() + i + lane);
    }
  }
  for (; i < hashes.size(); ++i) {
    hashes[i] = spec::hash(spec::canonical(numbers[i]) * (kHasUnit ? unit : 1), seed);
  }
}

HWY_NOINLINE inline void hash(const Keys& keys, size_t first, uint64_t seed,
                              std::span<uint64_t> hashes) {
  std::visit(
      [&]<class Data>(const Data& data) {
        if constexpr (Number<Pointee<Data>>) {
          hash_numbers<false>(data + first, 1, seed, hashes);
        } else if constexpr (Times<Data>) {
          hash_numbers<true>(data.counts + first, data.nanoseconds, seed, hashes);
        } else if constexpr (Strings<Data>) {
          hash_strings(data, keys.size(), first, seed, hashes);
        } else if constexpr (std::is_same_v<Data, Hashes>) {
          std::copy_n(data.values + first, hashes.size(), hashes.begin());
        } else if constexpr (std::is_same_v<Data, const KeySource*>) {
          data->hash(first, seed, hashes);
        } else {
          static_assert(!Hashable<Data>);
        }
      },
      keys.data());
}

// Sets each hash to `spec::chain` of itself and the hash of the key's next part.
inline void chain(std::span<uint64_t> hashes, const uint64_t* part_hashes) {
  size_t i = 0;
  for (; i + kLanes <= hashes.size(); i += kLanes) {
    const Words earlier = hn::LoadU(kWords, &hashes[i]) * splat(spec::kGoldenStep);
    hn::StoreU(mix(earlier + hn::LoadU(kWords, part_hashes + i)), kWords, &hashes[i]);
  }
  for (; i < hashes.size(); ++i) hashes[i] = spec::chain(hashes[i], part_hashes[i]);
}

template <class T>
bool has_large(const Keys& keys, const T* floats, Range range) {
  for (size_t first = range.begin; first < range.end; first += kChunk) {
    const size_t count = std::min(kChunk, range.end - first);
    if (count == kChunk) {
      auto large = hn::FirstN(kWords, 0);
      for (size_t i = first; i < first + kChunk; i += kLanes) {
        prefetch(floats + i, kKeyBytesAhead);
        large = hn::Or(large, is_large_float<T>(load_wide(floats + i)));
      }
      if (hn::AllFalse(kWords, large)) continue;
    }
    // The slot of a null may hold anything.
    const uint64_t valid = keys.valid_bits(first, count);
    for (size_t i = 0; i < count; ++i) {
      if ((valid >> i & 1) != 0 && spec::is_large_float(floats[first + i])) return true;
    }
  }
  return false;
}

HWY_NOINLINE inline bool has_large_float(const Keys& keys, Range range) {
  const auto* floats = std::get_if<const float*>(&keys.data());
  return floats != nullptr ? has_large(keys, *floats, range)
                           : has_large(keys, std::get<const double*>(keys.data()), range);
}

// Hashes a job's keys from number `first` on, and looks for large floats while they are at hand.
HWY_INLINE void hash_for(const Job& job, size_t first, std::span<uint64_t> hashes) {
  hash(*job.keys, first, job.shape.seed, hashes);
  std::atomic<bool>* const saw = job.saw_large_float;
  if (saw != nullptr && !*saw && has_large_float(*job.keys, {first, first + hashes.size()})) {
    *saw = true;
  }
}

}  // namespace bloomline::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
