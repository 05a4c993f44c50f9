// Turns the probes' results, a byte for each key, into bits, and then into the caller's form.

// Highway includes this once for each target, and toggles the guard in between.
#if defined(BLOOMLINE_CPU_ANSWERS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef BLOOMLINE_CPU_ANSWERS_INL_H
#undef BLOOMLINE_CPU_ANSWERS_INL_H
#else
#define BLOOMLINE_CPU_ANSWERS_INL_H
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "bloomline/prefetch.h"
#include "cpu/job.h"
#include "cpu/spec-inl.h"

HWY_BEFORE_NAMESPACE();
namespace bloomline::cpu::HWY_NAMESPACE {

using ByteTag = hn::CappedTag<uint8_t, kChunk>;
inline constexpr ByteTag kBytes;
inline constexpr size_t kByteLanes = hn::MaxLanes(kBytes);

// The same as `Keys::valid_bits`, but for times it looks for NaT a vector at a time.
HWY_INLINE uint64_t valid_bits(const Keys& keys, size_t first, size_t count) {
  const auto* ticks = std::get_if<Ticks<int64_t>>(&keys.data());
  if (ticks != nullptr && count == kChunk && !keys.has_bitmap()) {
    auto nats = hn::FirstN(kWords, 0);
    for (size_t i = first; i < first + kChunk; i += kLanes) {
      nats = hn::Or(nats, load_wide(ticks->counts + i) == splat(spec::kSignBit));
    }
    if (hn::AllFalse(kWords, nats)) return ~uint64_t{0};
  }
  return keys.valid_bits(first, count);
}

// Keys that are probed in one go, and answered in one go.
struct Block {
  // Large enough that the set-up of a block costs little, and small enough for the L1 cache.
  static constexpr size_t kMostKeys = 16 * kChunk;

  // A byte for each key, and the room that StoreMaskBits may write past the last.
  alignas(64) uint8_t found[kMostKeys + 8];
  // A bit for each key that is not null, then zeros to the end of the chunk.
  uint8_t valid[kMostKeys / 8];
  Range keys;

  // Moves on to the keys of `range`, and reads their nulls from `batch`. A null `batch` means that
  // every key is valid.
  HWY_INLINE void cover(Range range, const Keys* batch) {
    keys = range;
    if (range.size() == kMostKeys && (batch == nullptr || !batch->has_validity())) {
      std::ranges::fill(valid, 0xff);
      return;
    }
    for (size_t i = 0; i < range.size(); i += kChunk) {
      const size_t count = std::min(kChunk, range.size() - i);
      const uint64_t word = batch != nullptr && batch->has_validity()
                                ? valid_bits(*batch, range.begin + i, count)
                                : ~uint64_t{0} >> (kChunk - count);
      std::memcpy(valid + i / 8, &word, sizeof word);
    }
  }
};

// A store that misses the cache holds up all the work behind it. So writing one block's answers
// prefetches the memory for the next block's.
inline constexpr size_t kAnswerBytesAhead = Block::kMostKeys;

// Bit i tells whether byte i of a chunk's bytes equals `value`.
HWY_INLINE uint64_t equal_bytes(const uint8_t* bytes, uint8_t value) {
  uint64_t word = 0;
  for (size_t i = 0; i < kChunk; i += kByteLanes) {
    uint64_t bits = 0;
    hn::StoreMaskBits(kBytes, hn::Load(kBytes, bytes + i) == hn::Set(kBytes, value),
                      reinterpret_cast<uint8_t*>(&bits));
    word |= bits << i;
  }
  return word;
}

// Writes a byte for each of the lowest `count` bits of `word`.
HWY_INLINE void store_flags(uint64_t word, size_t count, uint8_t* flags) {
  for (size_t i = 0; i < count; i += kByteLanes) {
    const uint64_t bits = word >> i;
    const auto mask = hn::LoadMaskBits(kBytes, reinterpret_cast<const uint8_t*>(&bits));
    const auto bytes = hn::IfThenElseZero(mask, hn::Set(kBytes, 1));
    if (count - i >= kByteLanes) {
      hn::StoreU(bytes, kBytes, flags + i);
    } else {
#if HWY_TARGET == HWY_AVX3
      hn::BlendedStore(bytes, hn::FirstN(kBytes, count - i), kBytes, flags + i);
#else
      alignas(64) uint8_t last[kByteLanes];
      hn::Store(bytes, kBytes, last);
      std::memcpy(flags + i, last, count - i);
#endif
    }
  }
}

// Writes the `count` answers in `word` for the keys from `first` on.
HWY_INLINE void store_answers(const Answers& answers, size_t first, size_t count, uint64_t word) {
  if (answers.form == Answers::Form::kFlags) {
    uint8_t* flags = answers.bytes + first;
    if (count == kChunk) {
      prefetch(flags, kAnswerBytesAhead);
      store_flags(word, kChunk, flags);
    } else {
      store_flags(word, count, flags);
    }
  } else if (answers.form == Answers::Form::kBitmap) {
    uint8_t* bitmap = answers.bytes + first / 8;
    if (count == kChunk) {
      prefetch(bitmap, kAnswerBytesAhead);
      std::memcpy(bitmap, &word, sizeof word);
    } else {
      std::memcpy(bitmap, &word, divide_up(count, 8));
    }
  }
}

inline size_t store_bitmap(const Answers& answers, Range keys, const uint64_t* bitmap) {
  size_t yes = 0;
  for (size_t first = keys.begin; first < keys.end; first += kChunk, ++bitmap) {
    store_answers(answers, first, std::min(kChunk, keys.end - first), *bitmap);
    yes += std::popcount(*bitmap);
  }
  return yes;
}

// Writes a block's answers, and returns how many are yes. A key was in the filter if its byte of
// `found` equals `present`.
HWY_NOINLINE inline size_t deliver(const Job& job, const Block& block, uint8_t present) {
  const Answers answers = job.answers;
  const Range keys = block.keys;
  const uint64_t negation = job.operation == Operation::kAddNew ? ~uint64_t{0} : 0;
  size_t yes = 0;
  for (size_t i = 0; i < keys.size(); i += kChunk) {
    uint64_t word = 0;
    std::memcpy(&word, block.valid + i / 8, sizeof word);
    word &= equal_bytes(block.found + i, present) ^ negation;
    store_answers(answers, keys.begin + i, std::min(kChunk, keys.size() - i), word);
    yes += std::popcount(word);
  }
  return yes;
}

}  // namespace bloomline::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
