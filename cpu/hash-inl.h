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

#include "cpu/hash_strings.h"
#include "cpu/job.h"
#include "cpu/prefetch.h"
#include "cpu/spec-inl.h"

HWY_BEFORE_NAMESPACE();
namespace bloomline::cpu::HWY_NAMESPACE {

// The processor's own prefetcher stops at each 4 KiB border, and competes with the probes.
inline constexpr size_t kKeyBytesAhead = 4096;

using HashFunction = void (*)(const Keys&, size_t first, uint64_t seed, std::span<uint64_t> hashes);

template <class T>
void hash_numbers(const Keys& keys, size_t first, uint64_t seed, std::span<uint64_t> hashes) {
  const T* numbers = std::get<const T*>(keys.data()) + first;
  const Words offset = splat(spec::seed_offset(seed));
  size_t i = 0;
  for (; i + kWordsPerLine <= hashes.size(); i += kWordsPerLine) {
    prefetch(numbers + i, kKeyBytesAhead);
    for (size_t lane = 0; lane < kWordsPerLine; lane += kLanes) {
      Words value = load_wide(numbers + i + lane);
      if constexpr (std::is_floating_point_v<T>) value = canonical_float(value);
      hn::StoreU(mix(value + offset), kWords, hashes.data() + i + lane);
    }
  }
  for (; i < hashes.size(); ++i) hashes[i] = spec::hash(numbers[i], seed);
}

inline void copy_hashes(const Keys& keys, size_t first, uint64_t /*seed*/,
                        std::span<uint64_t> hashes) {
  const uint64_t* values = std::get<Hashes>(keys.data()).values + first;
  size_t i = 0;
  for (; i + kLanes <= hashes.size(); i += kLanes) {
    prefetch(values + i, kKeyBytesAhead);
    hn::StoreU(hn::LoadU(kWords, values + i), kWords, hashes.data() + i);
  }
  for (; i < hashes.size(); ++i) hashes[i] = values[i];
}

inline void ask_source(const Keys& keys, size_t first, uint64_t seed, std::span<uint64_t> hashes) {
  std::get<const KeySource*>(keys.data())->hash(first, seed, hashes);
}

// Chosen once for a batch and called for each chunk, so the probing loops know no key types.
inline HashFunction hash_function(const Keys& keys) {
  return std::visit(
      []<class Data>(const Data& /*data*/) -> HashFunction {
        using Element = std::remove_const_t<std::remove_pointer_t<Data>>;
        if constexpr (Number<Element>) {
          return hash_numbers<Element>;
        } else if constexpr (std::is_same_v<Element, Hashes>) {
          return copy_hashes;
        } else if constexpr (std::is_same_v<Element, KeySource>) {
          return ask_source;
        } else {
          return hash_strings<Data>;
        }
      },
      keys.data());
}

inline void hash(const Keys& keys, size_t first, uint64_t seed, std::span<uint64_t> hashes) {
  hash_function(keys)(keys, first, seed, hashes);
}

template <class T>
bool has_large(const Keys& keys, const T* floats, Range range) {
  for (size_t first = range.begin; first < range.end; first += kChunk) {
    const size_t count = std::min(kChunk, range.end - first);
    if (count == kChunk) {
      auto large = hn::FirstN(kWords, 0);
      for (size_t i = first; i < first + kChunk; i += kLanes) {
        prefetch(floats + i, kKeyBytesAhead);
        large = hn::Or(large, is_large_float(load_wide(floats + i)));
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

inline bool has_large_float(const Keys& keys, Range range) {
  const auto* floats = std::get_if<const float*>(&keys.data());
  return floats != nullptr ? has_large(keys, *floats, range)
                           : has_large(keys, std::get<const double*>(keys.data()), range);
}

}  // namespace bloomline::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
