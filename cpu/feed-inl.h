// Handing a batch's hashes to the kernels, a run at a time.

// Highway includes this once for each target, and toggles the guard in between.
#if defined(BLOOMLINE_CPU_FEED_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef BLOOMLINE_CPU_FEED_INL_H
#undef BLOOMLINE_CPU_FEED_INL_H
#else
#define BLOOMLINE_CPU_FEED_INL_H
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <bit>
#include <variant>

#include "bloomline/prefetch.h"
#include "cpu/answers-inl.h"
#include "cpu/hash-inl.h"
#include "cpu/job.h"
#include "cpu/kernels.h"
#include "cpu/spec-inl.h"

HWY_BEFORE_NAMESPACE();
namespace bloomline::cpu::HWY_NAMESPACE {

// A *group* is the keys that a loop hashes, prefetches or probes in one step. Their hashes fill one
// cache line.
inline constexpr size_t kGroup = kWordsPerLine;

// How many numbers are hashed into a buffer at a time. Nothing is prefetched meanwhile, so this
// must take less time than the prefetches already under way. Strings always take longer than that,
// so they go in longer runs.
inline constexpr size_t kBufferedKeys = 2 * kChunk;

// `canonical_float` for doubles that are not all below 2^53. Sets `*saw_large`, if it is given,
// when one of them is a large float.
HWY_NOINLINE inline void canonical_any_floats(const uint64_t* bits, uint64_t* canonical,
                                              std::atomic<bool>* saw_large) {
  const Words floats = hn::LoadU(kWords, bits);
  if (saw_large != nullptr && !*saw_large &&
      !hn::AllFalse(kWords, is_large_float<double>(floats))) {
    *saw_large = true;
  }
  hn::Store(canonical_float(floats), kWords, canonical);
}

// Consecutive keys: their hashes, or numbers of 64 bits that are hashed as they are loaded.
struct Run {
  enum Content : uint8_t { kHashes, kIntegers, kDoubles, kTimes };

  const uint64_t* values;  // It may be read up to the end of the last group.
  size_t count;
  Content content = kHashes;
  uint64_t seed_offset = 0;
  std::atomic<bool>* saw_large_float = nullptr;
  uint64_t nanoseconds = 1;  // In one unit of kTimes.

  // Calls `take(i, hashes)` for each vector of the group from key `first`; `i` counts from there.
  template <class Take>
  HWY_INLINE void hash_group(size_t first, const Take& take) const {
    prefetch(values + first, kKeyBytesAhead);
#pragma GCC unroll 4
    for (size_t i = 0; i < kGroup; i += kLanes) take(i, hashes_at(values + first + i));
  }

  [[nodiscard]] HWY_INLINE Words hashes_at(const uint64_t* place) const {
    Words words = hn::LoadU(kWords, place);
    if (content == kHashes) return words;
    if (content == kIntegers) return mix(words + splat(seed_offset));
    if (content == kTimes) {
      words = words * splat(nanoseconds);
    } else if constexpr (kConvertsDoubles) {
      if (HWY_LIKELY(are_below_2_to_53(words))) {
        words = canonical_small_float(words);
      } else {
        alignas(64) uint64_t canonical[kLanes];
        canonical_any_floats(place, canonical, saw_large_float);
        words = hn::Load(kWords, canonical);
      }
    }
    return mix(words + splat(seed_offset));
  }
};

// Calls `step(i)` for each key of a group whose bit is set in `valid`, in order.
template <class Step>
HWY_INLINE void for_each_valid(uint8_t valid, const Step& step) {
  if (HWY_LIKELY(valid == 0xff)) {
#pragma GCC unroll 8
    for (size_t i = 0; i < kGroup; ++i) step(i);
  } else {
    for (unsigned left = valid; left != 0; left &= left - 1) step(std::countr_zero(left));
  }
}

// Gives out a range of a job's keys in runs. 64-bit numbers and hashes are read in place, and other
// keys are first hashed into a buffer.
class KeyFeed {
 public:
  KeyFeed(const Job& job, Range keys)
      : job_(job), left_(keys), in_place_(integers_of_64_bits(*job.keys)) {
    if (const auto* hashes = std::get_if<Hashes>(&job.keys->data())) {
      in_place_ = hashes->values;
      content_ = Run::kHashes;
    }
    if (const auto* times = std::get_if<Ticks<int64_t>>(&job.keys->data())) {
      in_place_ = reinterpret_cast<const uint64_t*>(times->counts);
      content_ = Run::kTimes;
      nanoseconds_ = times->nanoseconds;
    }
    // The slot of a null may hold a large float, which must not count as one.
    const auto* doubles = std::get_if<const double*>(&job.keys->data());
    if (kConvertsDoubles && doubles != nullptr &&
        (job.saw_large_float == nullptr || !job.keys->has_validity())) {
      in_place_ = reinterpret_cast<const uint64_t*>(*doubles);
      content_ = Run::kDoubles;
    }
  }

  // How many keys to ask for at a time.
  [[nodiscard]] size_t stride() const {
    return in_place_ != nullptr || are_strings(*job_.keys) ? Block::kMostKeys : kBufferedKeys;
  }

  // The next `most` keys, or all that are left.
  HWY_INLINE Run next(size_t most) {
    const size_t first = left_.begin;
    const size_t count = std::min(most, left_.size());
    left_.begin += count;
    if (count == 0) return {};
    if (in_place_ != nullptr && count % kGroup == 0) {
      return {in_place_ + first,    count,       content_, spec::seed_offset(job_.shape.seed),
              job_.saw_large_float, nanoseconds_};
    }
    std::fill_n(buffer_ + (count - 1) / kGroup * kGroup, kGroup, 0);
    hash_for(job_, first, {buffer_, count});
    return {buffer_, count};
  }

  // The batch that tells which of the keys given out are null.
  [[nodiscard]] const Keys* validity_source() const { return job_.keys; }

 private:
  alignas(64) uint64_t buffer_[Block::kMostKeys];
  const Job& job_;
  Range left_;
  const uint64_t* in_place_;
  Run::Content content_ = Run::kIntegers;
  uint64_t nanoseconds_ = 1;
};

// Moves the lanes whose bit is set in `lanes` to the front. Highway's own Compress copies its table
// on each call under GCC, and its CompressStore is slow microcode on some processors.
HWY_INLINE Words compress(Words words, uint64_t lanes) {
  static constexpr auto kSources = [] {
    std::array<uint64_t, kAllLanes + 1> sources{};
    for (unsigned chosen = 1; chosen <= kAllLanes; ++chosen) {
      sources[chosen] = sources[chosen & (chosen - 1)] << 8 | std::countr_zero(chosen);
    }
    return sources;
  }();
  return hn::TableLookupLanes(words, hn::IndicesFromVec(kWords, spread(kSources[lanes], 0)));
}

inline size_t select(std::span<const uint64_t> values, const uint64_t* bitmap, uint64_t* chosen) {
  const auto bits_from = [&](size_t i) { return bitmap[i / kChunk] >> i % kChunk; };
  size_t count = 0;
  size_t i = 0;
  for (; i + kChunk <= values.size(); i += kChunk) {
    uint64_t bits = bits_from(i);
    if (bits == 0) continue;
#pragma GCC unroll 8
    for (size_t lane = 0; lane < kChunk; lane += kLanes, bits >>= kLanes) {
      const Words words = hn::LoadU(kWords, &values[i + lane]);
      hn::StoreU(compress(words, bits & kAllLanes), kWords, chosen + count);
      count += std::popcount(bits & kAllLanes);
    }
  }
  for (; i < values.size(); ++i) {
    chosen[count] = values[i];
    count += bits_from(i) & 1;
  }
  return count;
}

// Hashes all of a job's keys, and gives out only the line hashes that fall in one range of the
// filter's cache lines.
class LineRangeFeed {
 public:
  LineRangeFeed(const Job& job, Range lines)
      : keys_(job, {0, job.keys->size()}),
        lines_per_key_(job.shape.lines_per_key),
        lowest_(first_hash_of(lines.begin, job.shape)),
        span_(first_hash_of(lines.end, job.shape) - 1 - lowest_) {}

  [[nodiscard]] static size_t stride() { return kBufferedKeys; }

  HWY_NOINLINE Run next(size_t most) {
    if (leftover_.begin > 0) std::copy(buffer_ + leftover_.begin, buffer_ + leftover_.end, buffer_);
    size_t size = leftover_.size();
    const Words lowest = splat(lowest_);
    const Words span = splat(span_);
    while (size < most) {
      const Run run = keys_.next(kChunk);
      if (run.count == 0) break;
      const uint64_t valid = keys_.validity_source()->valid_bits(taken_, run.count);
      taken_ += run.count;
      for (unsigned nth = 0; nth < lines_per_key_; ++nth) {
        for (size_t first = 0; first < run.count; first += kGroup) {
          run.hash_group(first, [&](size_t i, Words key_hashes) BLOOMLINE_INLINE_LAMBDA {
            const Words hashes = line_hash(key_hashes, nth);
            uint64_t foreign = 0;
            hn::StoreMaskBits(kWords, span < hashes - lowest, reinterpret_cast<uint8_t*>(&foreign));
            const uint64_t ours = ~foreign & (valid >> (first + i)) & kAllLanes;
            hn::StoreU(compress(hashes, ours), kWords, buffer_ + size);
            size += std::popcount(ours);
          });
        }
      }
    }
    leftover_ = {std::min(most, size), size};
    return {buffer_, leftover_.begin};
  }

  [[nodiscard]] static const Keys* validity_source() { return nullptr; }

 private:
  // The least hash that falls in cache line `line`. `spec::line_index` never falls as the hash
  // rises, so a range of lines is a range of hashes. Past the last line the result wraps to 0.
  static uint64_t first_hash_of(size_t line, const Shape& shape) {
    return ((__uint128_t{line} << 64) + shape.line_count - 1) / shape.line_count;
  }

  alignas(64) uint64_t buffer_[kMaxLookahead * kChunk + (kMaxLinesPerKey + 1) * kChunk]{};
  KeyFeed keys_;
  size_t taken_ = 0;
  unsigned lines_per_key_;
  uint64_t lowest_;
  uint64_t span_;
  Range leftover_{};  // The hashes in `buffer_` that the last run had no room for.
};

}  // namespace bloomline::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
