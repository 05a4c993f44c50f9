// Searching a table for a run of keys, with no branch that depends on a key.
//
// Each key first visits its home line. The few for which that line is full and lacks them go on a
// list, and visit their next lines in a later sweep. Equal keys visit the same lines in the same
// sweeps, so the first of them is still the one that is inserted.

// Highway includes this once for each target, and toggles the guard in between.
#if defined(BLOOMLINE_EXACT_PROBES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef BLOOMLINE_EXACT_PROBES_INL_H
#undef BLOOMLINE_EXACT_PROBES_INL_H
#else
#define BLOOMLINE_EXACT_PROBES_INL_H
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "exact/probes.h"

HWY_BEFORE_NAMESPACE();
namespace bloomline::exact::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Keys by which prefetching runs ahead: a trip to memory, at a few nanoseconds for each.
inline constexpr size_t kKeysAhead = 48;

// Bit i tells whether `words[i]` is `value`.
template <size_t kSlots>
HWY_INLINE unsigned find_word(const uint64_t* words, uint64_t value) {
  const hn::CappedTag<uint64_t, kSlots> tag;
  unsigned bits = 0;
  for (size_t first = 0; first < kSlots; first += hn::Lanes(tag)) {
    uint8_t mask[8];
    hn::StoreMaskBits(tag, hn::Load(tag, words + first) == hn::Set(tag, value), mask);
    bits |= unsigned{mask[0]} << first;
  }
  return bits;
}

// Sets the words that `bits` picks. It stores whole vectors, whose addresses are known early and
// which the next load of a hot line can take over without a stall.
template <size_t kSlots>
HWY_INLINE void put_word(uint64_t* words, unsigned bits, uint64_t value) {
  const hn::CappedTag<uint64_t, kSlots> tag;
  for (size_t first = 0; first < kSlots; first += hn::Lanes(tag)) {
    const uint8_t mask[8] = {static_cast<uint8_t>(bits >> first & ((1U << hn::Lanes(tag)) - 1))};
    const auto old = hn::Load(tag, words + first);
    hn::Store(hn::IfThenElse(hn::LoadMaskBits(tag, mask), hn::Set(tag, value), old), tag,
              words + first);
  }
}

// Settles entry `i` in this line, or returns true if its search must go on. A string is taken to be
// present if its hash is.
template <Slot kSlot, bool kInserts>
HWY_INLINE bool visit(Line& line, const Entries& entries, size_t i, uint64_t** places) {
  constexpr size_t kSlots = slots_per_line(kSlot);
  const uint64_t hash = entries.hashes[i];
  unsigned hits = find_word<kSlots>(line.words, hash);
  if (kSlot == Slot::kPair) hits &= find_word<kSlots>(line.words + kSecondWord, entries.seconds[i]);
  const unsigned free = find_word<kSlots>(line.words, 0);

  unsigned taken = 0;
  if (kInserts) {
    taken = free & -free & -static_cast<unsigned>(hits == 0);
    put_word<kSlots>(line.words, taken, hash);
    if (kSlot != Slot::kWord) put_word<kSlots>(line.words + kSecondWord, taken, entries.seconds[i]);
  }
  if (kSlot == Slot::kString)
    places[i] = line.words + std::countr_zero(hits | taken | 1U << kSlots);
  entries.outcomes[i] = hits != 0 ? kPresent : kAbsent;
  return (hits | free) == 0;
}

template <Slot kSlot, bool kInserts, bool kPrefetches>
HWY_NOINLINE void sweep(const Search& search, const Entries entries, uint64_t** places) {
  Line* const lines = search.lines.data();
  const size_t line_count = search.lines.size();
  std::array<uint16_t, kMostProbed> pending;
  size_t count = 0;

  size_t i = 0;
  if (kPrefetches) {
    for (size_t ahead = 0; ahead < std::min(kKeysAhead, entries.size); ++ahead) {
      __builtin_prefetch(lines + home_of(entries.hashes[ahead], line_count));
    }
    for (; i + kKeysAhead < entries.size; ++i) {
      __builtin_prefetch(lines + home_of(entries.hashes[i + kKeysAhead], line_count));
      pending[count] = i;
      count +=
          visit<kSlot, kInserts>(lines[home_of(entries.hashes[i], line_count)], entries, i, places);
    }
  }
  for (; i < entries.size; ++i) {
    pending[count] = i;
    count +=
        visit<kSlot, kInserts>(lines[home_of(entries.hashes[i], line_count)], entries, i, places);
  }

  for (size_t distance = 1; count > 0; ++distance) {
    for (const uint16_t key : std::span(pending).first(std::exchange(count, 0))) {
      size_t line = home_of(entries.hashes[key], line_count) + distance;
      if (HWY_UNLIKELY(lines + line == search.fence)) {
        entries.outcomes[key] = kUnsettled;
        continue;
      }
      if (HWY_UNLIKELY(line >= line_count)) line -= line_count;
      pending[count] = key;
      count += visit<kSlot, kInserts>(lines[line], entries, key, places);
    }
  }
}

HWY_INLINE bool are_equal(const char* left, const char* right, size_t length) {
#if HWY_TARGET == HWY_AVX3
  // With masked loads no branch depends on the length of an everyday key.
  const hn::ScalableTag<uint8_t> tag;
  if (HWY_LIKELY(length <= hn::Lanes(tag))) {
    const auto bytes = hn::FirstN(tag, length);
    return hn::AllTrue(tag,
                       hn::MaskedLoad(bytes, tag, reinterpret_cast<const uint8_t*>(left)) ==
                           hn::MaskedLoad(bytes, tag, reinterpret_cast<const uint8_t*>(right)));
  }
#endif
  return std::string_view(left, length) == std::string_view(right, length);
}

// Compares the bytes of the strings whose hashes were found, and searches again for the rare ones
// that differ.
HWY_NOINLINE inline void compare_strings(const Search& search, const Entries entries,
                                         uint64_t** places) {
  constexpr size_t kStringsAhead = kKeysAhead / 2;  // Most of them take two lines.
  std::array<uint16_t, kMostProbed> found;
  size_t count = 0;
  for (size_t i = 0; i < entries.size; ++i) {
    found[count] = i;
    count += entries.outcomes[i] == kPresent ? 1 : 0;
  }
  for (size_t ahead = 0; ahead < count + kStringsAhead; ++ahead) {
    if (ahead < count) {
      const size_t i = found[ahead];
      const uint64_t held = places[i][kSecondWord];
      __builtin_prefetch(bytes_at(held));
      __builtin_prefetch(bytes_at(held + length_of(entries.hashes[i]) - 1));
      __builtin_prefetch(bytes_at(entries.seconds[i]));
    }
    if (ahead < kStringsAhead) continue;
    const size_t i = found[ahead - kStringsAhead];
    if (HWY_UNLIKELY(!are_equal(bytes_at(places[i][kSecondWord]), bytes_at(entries.seconds[i]),
                                length_of(entries.hashes[i])))) {
      entries.outcomes[i] = search.settle(entries.hashes[i], entries.seconds[i], places[i]);
    }
  }
}

template <Slot kSlot>
HWY_INLINE void sweep(const Search& search, const Entries& entries, uint64_t** places) {
  constexpr std::array kSweeps = {sweep<kSlot, false, false>, sweep<kSlot, false, true>,
                                  sweep<kSlot, true, false>, sweep<kSlot, true, true>};
  kSweeps[2 * search.inserts + search.prefetches](search, entries, places);
}

inline Tally settle(const Search& search, Entries entries, uint64_t** places) {
  if (search.slot == Slot::kWord) {
    sweep<Slot::kWord>(search, entries, places);
  } else if (search.slot == Slot::kPair) {
    sweep<Slot::kPair>(search, entries, places);
  } else {
    sweep<Slot::kString>(search, entries, places);
    compare_strings(search, entries, places);
  }
  if (!search.inserts) return {};
  uint16_t absent = 0;  // Narrow, so that the loop takes many outcomes at a time.
  uint16_t unsettled = 0;
  for (size_t i = 0; i < entries.size; ++i) {
    absent += entries.outcomes[i] == kAbsent ? 1 : 0;
    unsettled += entries.outcomes[i] == kUnsettled ? 1 : 0;
  }
  return {absent, unsettled};
}

// Plain loops, which the compiler turns into the target's vectors.
inline bool hash(const uint64_t* HWY_RESTRICT firsts, const uint64_t* HWY_RESTRICT seconds,
                 uint64_t seed, std::span<uint64_t> hashes) {
  uint64_t* HWY_RESTRICT out = hashes.data();
  uint64_t zeros = 0;
  if (seconds == nullptr) {
    for (size_t i = 0; i < hashes.size(); ++i) {
      out[i] = word_hash(firsts[i], seed);
      zeros += out[i] == 0 ? 1 : 0;
    }
  } else {
    for (size_t i = 0; i < hashes.size(); ++i) {
      out[i] = pair_hash(firsts[i], seconds[i], seed);
      zeros += out[i] == 0 ? 1 : 0;
    }
  }
  return zeros == 0;
}

inline std::pair<uint64_t, uint64_t> bounds(std::span<const uint64_t> words) {
  int64_t least = INT64_MAX;
  int64_t greatest = INT64_MIN;
  for (const uint64_t word : words) {
    least = std::min(least, static_cast<int64_t>(word));
    greatest = std::max(greatest, static_cast<int64_t>(word));
  }
  return {least, greatest};
}

inline void test_bits(std::span<const uint64_t> words, uint64_t least, uint64_t spare_bit,
                      const uint64_t* bits, uint8_t* HWY_RESTRICT outcomes) {
  for (size_t i = 0; i < words.size(); ++i) {
    const uint64_t bit = std::min(words[i] - least, spare_bit);
    outcomes[i] = bits[bit / 64] >> bit % 64 & 1;
  }
}

inline constexpr Probes kProbes{hash, settle, bounds, test_bits};

}  // namespace bloomline::exact::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
