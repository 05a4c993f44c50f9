// A chunk's answers: from a byte for each key to one word, and from there to the caller's form.

// Highway includes this once for each target, and toggles the guard in between.
#if defined(BLOOMLINE_CPU_ANSWERS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef BLOOMLINE_CPU_ANSWERS_INL_H
#undef BLOOMLINE_CPU_ANSWERS_INL_H
#else
#define BLOOMLINE_CPU_ANSWERS_INL_H
#endif

#include <hwy/highway.h>

#include <bit>
#include <cstring>

#include "cpu/job.h"
#include "cpu/prefetch.h"
#include "cpu/spec-inl.h"

HWY_BEFORE_NAMESPACE();
namespace bloomline::cpu::HWY_NAMESPACE {

using ByteTag = hn::CappedTag<uint8_t, kChunk>;
inline constexpr ByteTag kBytes;
inline constexpr size_t kByteLanes = hn::MaxLanes(kBytes);

// Stores retire in order, so one that misses the cache holds up all the work behind it.
inline constexpr size_t kAnswerBytesAhead = 512;

// A byte for each key of a chunk, and the room that StoreMaskBits may write past the last.
struct alignas(64) ChunkBytes {
  uint8_t bytes[kChunk + 8];
};

// Bit i tells whether byte i equals `value`.
HWY_INLINE uint64_t equal_bytes(const ChunkBytes& chunk, uint8_t value) {
  uint64_t word = 0;
  for (size_t i = 0; i < kChunk; i += kByteLanes) {
    uint64_t bits = 0;
    hn::StoreMaskBits(kBytes, hn::Load(kBytes, chunk.bytes + i) == hn::Set(kBytes, value),
                      reinterpret_cast<uint8_t*>(&bits));
    word |= bits << i;
  }
  return word;
}

HWY_INLINE void store_flags(uint64_t word, uint8_t* flags) {
  for (size_t i = 0; i < kChunk; i += kByteLanes) {
    const uint64_t bits = word >> i;
    const auto mask = hn::LoadMaskBits(kBytes, reinterpret_cast<const uint8_t*>(&bits));
    hn::StoreU(hn::IfThenElseZero(mask, hn::Set(kBytes, 1)), kBytes, flags + i);
  }
}

// Writes the `count` answers in `word` for the keys from `first` on, and returns how many are yes.
HWY_INLINE size_t deliver(const Answers& answers, size_t first, size_t count, uint64_t word) {
  if (answers.form == Answers::Form::kFlags) {
    uint8_t* flags = answers.bytes + first;
    if (count == kChunk) {
      prefetch(flags, kAnswerBytesAhead);
      store_flags(word, flags);
    } else {
      ChunkBytes tail;
      store_flags(word, tail.bytes);
      std::memcpy(flags, tail.bytes, count);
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
  return std::popcount(word);
}

}  // namespace bloomline::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
