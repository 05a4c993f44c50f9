// The functions of bloomline/spec.h, a vector at a time. The scalar target calls them as they are.

// Highway includes this once for each target, and toggles the guard in between.
#if defined(BLOOMLINE_CPU_SPEC_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef BLOOMLINE_CPU_SPEC_INL_H
#undef BLOOMLINE_CPU_SPEC_INL_H
#else
#define BLOOMLINE_CPU_SPEC_INL_H
#endif

#include <hwy/highway.h>

#include <type_traits>

#include "bloomline/simd.h"
#include "bloomline/spec.h"

HWY_BEFORE_NAMESPACE();
namespace bloomline::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using WordTag = hn::CappedTag<uint64_t, kWordsPerLine>;
using Words = hn::Vec<WordTag>;
inline constexpr WordTag kWords;
inline constexpr size_t kLanes = hn::MaxLanes(kWords);
inline constexpr uint8_t kAllLanes = (1U << kLanes) - 1;  // As the bits of a mask.

HWY_INLINE Words splat(uint64_t value) { return hn::Set(kWords, value); }

HWY_INLINE Words mix(Words x) {
  x = (x ^ hn::ShiftRight<spec::kMixShift>(x)) * splat(spec::kMixFirst);
  x = (x ^ hn::ShiftRight<spec::kMixShift>(x)) * splat(spec::kMixSecond);
  return x ^ hn::ShiftRight<spec::kMixShift>(x);
}

HWY_INLINE Words line_hash(Words key_hash, unsigned nth) {
  return nth == 0 ? key_hash : mix(key_hash + splat(nth * spec::kGoldenStep));
}

// The low half of each word times `factor`, in full.
HWY_INLINE Words multiply_low(Words words, uint32_t factor) {
#if HWY_TARGET == HWY_SCALAR
  return (words & splat(0xffffffff)) * splat(factor);
#else
  const hn::Repartition<uint32_t, WordTag> halves;
  return hn::MulEven(hn::BitCast(halves, words), hn::Set(halves, factor));
#endif
}

HWY_INLINE Words line_index(Words line_hash, uint32_t line_count) {
  const Words low = multiply_low(line_hash, line_count);
  const Words high = multiply_low(hn::ShiftRight<32>(line_hash), line_count);
  return hn::ShiftRight<32>(high + hn::ShiftRight<32>(low));
}

inline constexpr uint64_t kDepthMask = 0x3f3f3f3f3f3f3f3f;

// `spec::pattern` in the form that probing wants. Byte i is the *depth* of the key's bit in word i:
// how far it lies below the word's top bit. Shifting each word left by its depth moves the key's
// bits to the top, where one instruction collects them all.
HWY_INLINE Words bit_depths(Words line_hash) {
  return hn::AndNot(multiply_low(line_hash, spec::kPatternFactor), splat(kDepthMask));
}

HWY_INLINE uint64_t bit_depths(uint64_t line_hash) {
  return ~spec::pattern(line_hash) & kDepthMask;
}

// Bytes `first` and up of `packed`, one in each lane.
HWY_INLINE Words spread(uint64_t packed, size_t first) {
#if HWY_TARGET == HWY_SCALAR
  return splat((packed >> (8 * first)) & 0xff);
#else
  const hn::Repartition<uint8_t, WordTag> bytes;
  const Words take_byte = hn::Iota(kWords, first) | splat(0x8080808080808000);
  return hn::BitCast(kWords, hn::TableLookupBytesOr0(hn::BitCast(bytes, splat(packed)),
                                                     hn::BitCast(bytes, take_byte)));
#endif
}

HWY_INLINE void set_bits(Line& line, uint64_t depths) {
  for (size_t word = 0; word < kWordsPerLine; word += kLanes) {
    const Words bits = splat(spec::kSignBit) >> spread(depths, word);
    hn::Store(hn::Load(kWords, line.words + word) | bits, kWords, line.words + word);
  }
}

// The cache line has all of the key's bits if every lane of the result has its top bit set.
HWY_INLINE Words test_bits(const Line& line, uint64_t depths) {
  Words found = hn::Load(kWords, line.words) << spread(depths, 0);
  for (size_t word = kLanes; word < kWordsPerLine; word += kLanes) {
    found = found & (hn::Load(kWords, line.words + word) << spread(depths, word));
  }
  return found;
}

HWY_INLINE hn::Mask<WordTag> top_bits(Words words) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_SSE4
  return hn::MaskFromVec(words);  // x86 reads the top bit alone, so it need not be spread first.
#else
  return hn::TestBit(words, splat(spec::kSignBit));
#endif
}

HWY_INLINE bool has_bits(const Line& line, uint64_t depths) {
  return hn::AllTrue(kWords, top_bits(test_bits(line, depths)));
}

// `left < right`, for values below 2^63. It compares them as signed, which takes one instruction on
// every target.
HWY_INLINE hn::Mask<WordTag> less(Words left, Words right) {
  const hn::RebindToSigned<WordTag> as_signed;
  return hn::RebindMask(kWords, hn::BitCast(as_signed, left) < hn::BitCast(as_signed, right));
}

// Loads numbers of any type, widened to integers of 64 bits or to the bits of doubles.
template <class T>
HWY_INLINE Words load_wide(const T* numbers) {
  const auto loaded = hn::LoadU(hn::Rebind<T, WordTag>(), numbers);
  using Wide = std::conditional_t<std::is_floating_point_v<T>, double,
                                  std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>>;
  const hn::Rebind<Wide, WordTag> wide;
  if constexpr (sizeof(T) == 8) {
    return hn::BitCast(kWords, loaded);
  } else if constexpr (sizeof(T) == 4) {
    return hn::BitCast(kWords, hn::PromoteTo(wide, loaded));
  } else {
    const hn::Rebind<hwy::MakeNarrow<Wide>, WordTag> half;
    return hn::BitCast(kWords, hn::PromoteTo(wide, hn::PromoteTo(half, loaded)));
  }
}

// `spec::canonical` of the doubles with these bits.
HWY_INLINE Words canonical_float(Words bits) {
  const Words sign = splat(spec::kSignBit);
  const Words magnitude = hn::AndNot(sign, bits);
  const Words shift = splat(spec::kExponentOf2To63) - hn::ShiftRight<52>(magnitude);
  const Words safe_shift = shift & splat(63);
  const Words significand = hn::ShiftLeft<11>(bits) | sign;
  const Words whole = significand >> safe_shift;

  const auto positive = bits == magnitude;
  const Words integer = hn::IfThenElse(positive, whole, splat(0) - whole);
  const auto exact = hn::And(shift == safe_shift, (whole << safe_shift) == significand);
  const auto fits = hn::Or(positive, hn::TestBit(integer, sign));

  const auto nan = less(splat(spec::kInfinityBits), magnitude);
  const Words tagged = hn::IfThenElse(nan, splat(spec::kNanBits), bits) ^ splat(spec::kFloatTag);
  return hn::IfThenZeroElse(magnitude == splat(0),
                            hn::IfThenElse(hn::And(exact, fits), integer, tagged));
}

// Whether one instruction converts doubles to 64-bit integers, and one back.
inline constexpr bool kConvertsDoubles = HWY_TARGET == HWY_AVX3;

// Whether all these doubles lie below 2^53, so that none is large, infinite or NaN.
HWY_INLINE bool are_below_2_to_53(Words bits) {
  const Words magnitude = hn::AndNot(splat(spec::kSignBit), bits);
  return hn::AllTrue(kWords, less(magnitude, splat(spec::bits_of(spec::kLeastLargeFloat<double>))));
}

// `canonical_float` for such doubles, by the processor's own conversion. Only bits are compared, so
// that a mode which flushes tiny floats to zero changes nothing.
HWY_INLINE Words canonical_small_float(Words bits) {
  const hn::RebindToFloat<WordTag> doubles;
  const auto whole = hn::ConvertTo(hn::RebindToSigned<WordTag>(), hn::BitCast(doubles, bits));
  const Words back = hn::BitCast(kWords, hn::ConvertTo(doubles, whole));
  const auto is_whole = hn::ShiftLeft<1>(back) == hn::ShiftLeft<1>(bits);  // -0.0 has another sign.
  return hn::IfThenElse(is_whole, hn::BitCast(kWords, whole), bits ^ splat(spec::kFloatTag));
}

// For the bits of doubles that were widened from `T`.
template <class T>
HWY_INLINE hn::Mask<WordTag> is_large_float(Words bits) {
  const Words magnitude = hn::AndNot(splat(spec::kSignBit), bits);
  return hn::And(less(splat(spec::bits_of(spec::kLeastLargeFloat<T>) - 1), magnitude),
                 less(magnitude, splat(spec::bits_of(0x1p64) + 1)));
}

}  // namespace bloomline::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
