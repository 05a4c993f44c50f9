// Handing a batch's hashes to the kernels, a chunk at a time.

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

#include "cpu/hash-inl.h"
#include "cpu/job.h"
#include "cpu/prefetch.h"
#include "cpu/spec-inl.h"

HWY_BEFORE_NAMESPACE();
namespace bloomline::cpu::HWY_NAMESPACE {

// Whether 64-bit integers are hashed in the loop that uses the hashes. That saves a pass, but takes
// more registers than the targets with shorter vectors have.
inline constexpr bool kHashesInPlace = kLanes == kWordsPerLine;

// Up to kChunk keys: their hashes, or 64-bit integers that are hashed as they are loaded.
struct HashChunk {
  const uint64_t* values;  // Can be read in whole vectors.
  size_t count;            // 0 at the end.
  uint64_t valid;
  uint8_t* answer_bytes;
  size_t position;  // Of the first answer.
  bool unhashed = false;
  uint64_t seed_offset = 0;

  // Calls `take(key, hashes)` for the keys from `key` on that fit a vector.
  template <class Take>
  HWY_INLINE void for_each_vector(const Take& take) const {
    if (count < kChunk) {
      for (size_t key = 0; key < count; key += kLanes) take(key, hn::LoadU(kWords, values + key));
    } else if (kHashesInPlace && unhashed) {
      const Words offset = splat(seed_offset);
#pragma GCC unroll 8
      for (size_t key = 0; key < kChunk; key += kLanes) take(key, mix(load(key) + offset));
    } else {
#pragma GCC unroll 8
      for (size_t key = 0; key < kChunk; key += kLanes) take(key, load(key));
    }
  }

  [[nodiscard]] HWY_INLINE Words load(size_t key) const {
    if (key % kWordsPerLine == 0) prefetch(values + key, kKeyBytesAhead);
    return hn::LoadU(kWords, values + key);
  }
};

// Gives a range of a job's keys: whole chunks where they lie if it can, and else through a buffer.
class KeyFeed {
 public:
  KeyFeed(const Job& job, Range keys) : job_(job), left_(keys), buffered_{keys.begin, keys.begin} {
    const Keys::Data& data = job.keys->data();
    if (const auto* hashes = std::get_if<Hashes>(&data)) {
      in_place_ = hashes->values;
      unhashed_ = false;
    } else if constexpr (kHashesInPlace) {
      if (const auto* numbers = std::get_if<const uint64_t*>(&data)) in_place_ = *numbers;
      if (const auto* numbers = std::get_if<const int64_t*>(&data)) {
        in_place_ = reinterpret_cast<const uint64_t*>(*numbers);
      }
    }
  }

  HWY_INLINE HashChunk next() {
    const size_t first = left_.begin;
    const size_t count = std::min(kChunk, left_.size());
    if (count == 0) return {};
    left_.begin += count;
    const uint64_t valid = job_.keys->valid_bits(first, count);
    if (in_place_ != nullptr && count == kChunk) {
      return {in_place_ + first,
              count,
              valid,
              job_.answers.bytes,
              first,
              unhashed_,
              spec::seed_offset(job_.shape.seed)};
    }
    if (first >= buffered_.end) {
      buffered_ = {first, std::min(first + kBufferKeys, left_.end)};
      hn::Store(splat(0), kWords, buffer_ + (buffered_.size() - 1) / kLanes * kLanes);
      hash(*job_.keys, first, job_.shape.seed, {buffer_, buffered_.size()});
    }
    return {buffer_ + (first - buffered_.begin), count, valid, job_.answers.bytes, first};
  }

 private:
  // The mixer is a long chain, which needs many keys in flight to run at full speed; but while the
  // buffer fills, no line is prefetched.
  static constexpr size_t kBufferKeys = 4 * kChunk;

  alignas(64) uint64_t buffer_[kBufferKeys];
  const Job& job_;
  Range left_;
  Range buffered_;
  const uint64_t* in_place_ = nullptr;
  bool unhashed_ = true;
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

// Gives those line hashes of all of a job's keys that fall in a range of lines.
class ShareFeed {
 public:
  ShareFeed(const Job& job, Range lines)
      : keys_(job, {0, job.keys->size()}),
        lines_per_key_(job.shape.lines_per_key),
        lowest_(first_hash_of(lines.begin, job.shape)),
        span_(first_hash_of(lines.end, job.shape) - 1 - lowest_) {}

  HWY_INLINE HashChunk next() {
    if (left_.size() < kChunk) refill();
    const size_t first = left_.begin;
    const size_t count = std::min(kChunk, left_.size());
    left_.begin += count;
    return {buffer_ + first, count, ~uint64_t{0}, nullptr, 0};
  }

 private:
  static constexpr size_t kEnough = 4 * kChunk;

  // `spec::line_index` never falls as the hash rises, so a range of lines is a range of hashes.
  // Past the last line this wraps round to 0.
  static uint64_t first_hash_of(size_t line, const Shape& shape) {
    return ((__uint128_t{line} << 64) + shape.line_count - 1) / shape.line_count;
  }

  HWY_INLINE void refill() {
    for (size_t i = 0; i < kChunk; i += kLanes) {
      hn::Store(hn::LoadU(kWords, buffer_ + left_.begin + i), kWords, buffer_ + i);
    }
    size_t size = left_.size();
    const Words lowest = splat(lowest_);
    const Words span = splat(span_);
    while (size < kEnough) {
      const HashChunk chunk = keys_.next();
      if (chunk.count == 0) break;
      for (unsigned nth = 0; nth < lines_per_key_; ++nth) {
        chunk.for_each_vector([&](size_t key, Words key_hash) HWY_ATTR {
          const Words hash = line_hash(key_hash, nth);
          uint64_t foreign = 0;
          hn::StoreMaskBits(kWords, span < hash - lowest, reinterpret_cast<uint8_t*>(&foreign));
          const uint64_t ours = ~foreign & (chunk.valid >> key) & kAllLanes;
          hn::StoreU(compress(hash, ours), kWords, buffer_ + size);
          size += std::popcount(ours);
        });
      }
    }
    left_ = {0, size};
  }

  alignas(64) uint64_t buffer_[kEnough + (kMaxLinesPerKey + 1) * kChunk]{};
  KeyFeed keys_;
  unsigned lines_per_key_;
  uint64_t lowest_;
  uint64_t span_;
  Range left_{};
};

}  // namespace bloomline::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
