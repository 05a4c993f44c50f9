// Searching a table for a run of keys, with no branch that depends on a key.
//
// Each key first visits its home cache line. If that line is full and lacks the key, the key goes
// on a list, and visits the next line in a later sweep. Equal keys visit the same lines in the same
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

// How many keys ahead to prefetch. At a few nanoseconds a key, this covers one trip to memory.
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

// Sets the words that `bits` picks to `value`. It stores whole vectors, since the processor knows
// their addresses early, and can pass them straight on to the next load of the same cache line.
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

// For each key of a run: the cache line that it visited last, and what it found there, as a bit for
// each slot. The arrays are padded to whole vectors.
struct Visits {
  alignas(64) uint32_t lines[kMostProbed + kKeysAhead];
  alignas(64) uint8_t hits[kMostProbed];  // The slots that have the key or, for a string, its hash.
  alignas(64) uint8_t frees[kMostProbed];  // The slots that were free.
};

template <Slot kSlot, bool kInserts>
HWY_INLINE void visit(Line* lines, const Entries& entries, size_t i, Visits& visits) {
  constexpr size_t kSlots = slots_per_line(kSlot);
  uint64_t* const words = lines[visits.lines[i]].words;
  const uint64_t hash = entries.hashes[i];
  unsigned hits = find_word<kSlots>(words, hash);
  if (kSlot == Slot::kPair) hits &= find_word<kSlots>(words + kSecondWord, entries.seconds[i]);
  const unsigned frees = find_word<kSlots>(words, 0);
  if (kInserts) {
    // A hit comes before any free slot, and writing a hash over itself does no harm.
    const unsigned place = (hits | frees) & -(hits | frees);
    put_word<kSlots>(words, place, hash);
    if (kSlot != Slot::kWord)
      put_word<kSlots>(words + kSecondWord, place & frees, entries.seconds[i]);
  }
  visits.hits[i] = hits;
  visits.frees[i] = frees;
}

// Bit i tells whether `bytes[i]` is `value`, for 64 bytes.
HWY_INLINE uint64_t find_byte(const uint8_t* bytes, uint8_t value) {
  const hn::CappedTag<uint8_t, 64> tag;
  uint64_t bits = 0;
  for (size_t first = 0; first < 64; first += hn::Lanes(tag)) {
    uint64_t mask = 0;
    hn::StoreMaskBits(tag, hn::LoadU(tag, bytes + first) == hn::Set(tag, value),
                      reinterpret_cast<uint8_t*>(&mask));
    bits |= mask << first;
  }
  return bits;
}

// Lists the keys whose bytes are 0 in both arrays, and returns their number.
HWY_INLINE size_t list_zeros(const uint8_t* left, const uint8_t* right, size_t size,
                             uint16_t* pending) {
  size_t count = 0;
  for (size_t first = 0; first < size; first += 64) {
    uint64_t bits = find_byte(left + first, 0) & find_byte(right + first, 0);
    if (size - first < 64) bits &= (uint64_t{1} << (size - first)) - 1;
    for (; bits != 0; bits &= bits - 1) pending[count++] = first + std::countr_zero(bits);
  }
  return count;
}

// Whether many keys go to the same few cache lines. Each insert there would wait for the last.
HWY_INLINE bool has_hot_lines(const Visits& visits, size_t size) {
  constexpr size_t kApart = 16;
  uint32_t repeats = 0;
  for (size_t i = kApart; i < size; ++i) repeats += visits.lines[i] == visits.lines[i - kApart];
  return repeats > size / 64;
}

template <Slot kSlot, bool kInserts, bool kPrefetches>
HWY_INLINE void visit_homes(Line* lines, const Entries& entries, Visits& visits) {
  if (kPrefetches) {
    std::fill_n(visits.lines + entries.size, kKeysAhead, 0);
    for (size_t i = 0; i < kKeysAhead; ++i) __builtin_prefetch(lines + visits.lines[i]);
  }
#pragma GCC unroll 2
  for (size_t i = 0; i < entries.size; ++i) {
    if (kPrefetches) {
      entries.prefetch_source(i);
      __builtin_prefetch(lines + visits.lines[i + kKeysAhead]);
    }
    visit<kSlot, kInserts>(lines, entries, i, visits);
  }
}

template <Slot kSlot, bool kInserts, bool kPrefetches>
HWY_NOINLINE void sweep(const Search& search, const Entries entries, uint64_t** places) {
  Line* const lines = search.lines.data();
  const auto line_count = static_cast<uint32_t>(search.lines.size());
  const unsigned shift = search.shared_bits;
  Visits visits;
  if (entries.size % 64 != 0) {
    std::memset(visits.hits + entries.size / 64 * 64, 0, 64);
    std::memset(visits.frees + entries.size / 64 * 64, 0, 64);
  }
  for (size_t i = 0; i < entries.size; ++i) {
    visits.lines[i] = home_of(entries.hashes[i] << shift, line_count);
  }

  std::array<uint16_t, kMostProbed> pending;
  if (kInserts && has_hot_lines(visits, entries.size)) {
    // Reads do not wait for each other. So first only read, and then insert the keys not found.
    visit_homes<kSlot, false, kPrefetches>(lines, entries, visits);
    const size_t missing = list_zeros(visits.hits, visits.hits, entries.size, pending.data());
    for (size_t i = 0; i < missing; ++i) visit<kSlot, true>(lines, entries, pending[i], visits);
  } else {
    visit_homes<kSlot, kInserts, kPrefetches>(lines, entries, visits);
  }

  // The keys that found neither themselves nor a free slot go on to their next lines.
  size_t count = list_zeros(visits.hits, visits.frees, entries.size, pending.data());
  while (count > 0) {
    for (const uint16_t key : std::span(pending).first(std::exchange(count, 0))) {
      if (HWY_UNLIKELY(lines + ++visits.lines[key] == search.fence)) continue;
      if (HWY_UNLIKELY(visits.lines[key] == line_count)) visits.lines[key] = 0;
      visit<kSlot, kInserts>(lines, entries, key, visits);
      pending[count] = key;
      count += (visits.hits[key] | visits.frees[key]) == 0 ? 1 : 0;
    }
  }

  uint8_t* HWY_RESTRICT outcomes = entries.outcomes;
  for (size_t i = 0; i < entries.size; ++i) {
    const uint8_t unless_hit = visits.frees[i] != 0 ? kAbsent : kUnsettled;
    outcomes[i] = visits.hits[i] != 0 ? uint8_t{kPresent} : unless_hit;
  }
  for (size_t i = 0; kSlot == Slot::kString && i < entries.size; ++i) {
    // A hit comes before any free slot. A key with neither has no place, and may be past the end.
    const int slot = std::countr_zero(static_cast<uint8_t>(visits.hits[i] | visits.frees[i])) % 8;
    places[i] = reinterpret_cast<uint64_t*>(lines + visits.lines[i]) + slot;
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
  constexpr size_t kStringsAhead = kKeysAhead / 2;  // Most strings span two cache lines.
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
      __builtin_prefetch(bytes_at(entries.seconds[i] + length_of(entries.hashes[i]) - 1));
    }
    if (ahead < kStringsAhead) continue;
    const size_t i = found[ahead - kStringsAhead];
    if (HWY_UNLIKELY(!are_equal(bytes_at(places[i][kSecondWord]), bytes_at(entries.seconds[i]),
                                length_of(entries.hashes[i])))) {
      entries.outcomes[i] =
          search.settle<Slot::kString>(entries.hashes[i], entries.seconds[i], places[i]);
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
  uint16_t absent = 0;  // 16 bits, so that a vector holds many counts.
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

inline void find_slices(std::span<const uint64_t> hashes, unsigned bits,
                        uint8_t* HWY_RESTRICT slices) {
  for (size_t i = 0; i < hashes.size(); ++i) slices[i] = hashes[i] >> 56 >> (8 - bits);
}

inline void unpack(const uint64_t* HWY_RESTRICT words, const Entries& entries) {
  uint64_t* HWY_RESTRICT hashes = entries.hashes;
  uint64_t* HWY_RESTRICT seconds = entries.seconds;
  const size_t count = entries.size;
  if (seconds == nullptr) {
    // `memcpy` takes several times as long while the bucket is still arriving from memory.
    const hn::CappedTag<uint64_t, kWordsPerLine> tag;
    size_t i = 0;
    for (; i + hn::Lanes(tag) <= count; i += hn::Lanes(tag)) {
      hn::StoreU(hn::LoadU(tag, words + i), tag, hashes + i);
    }
    for (; i < count; ++i) hashes[i] = words[i];
    return;
  }
  for (size_t i = 0; i < count; ++i) {
    hashes[i] = words[2 * i];
    seconds[i] = words[2 * i + 1];
  }
}

inline void set_bits(std::span<const uint8_t> outcomes, Outcome wanted, uint64_t* bits,
                     size_t first_bit) {
  uint64_t* word = bits + first_bit / 64;
  const size_t shift = first_bit % 64;
  prefetch_all(word, 4 * sizeof(Line));  // For the next call.
  for (size_t first = 0; first < outcomes.size(); first += 64, ++word) {
    uint64_t found = 0;
    if (first + 64 <= outcomes.size()) {
      found = find_byte(&outcomes[first], wanted);
    } else {
      for (size_t i = outcomes.size(); i-- > first;) found = 2 * found + (outcomes[i] == wanted);
    }
    word[0] |= found << shift;
    // Touch the next word only if some of these bits fall in it: it may be another thread's.
    if (shift + std::min<size_t>(outcomes.size() - first, 64) > 64)
      word[1] |= found >> (64 - shift);
  }
}

inline Bounds bounds(std::span<const uint64_t> words) {
  int64_t least = INT64_MAX;
  int64_t greatest = INT64_MIN;
  for (const uint64_t word : words) {
    least = std::min(least, static_cast<int64_t>(word));
    greatest = std::max(greatest, static_cast<int64_t>(word));
  }
  return {least, greatest};
}

inline void add_digits(const uint64_t* HWY_RESTRICT words, uint64_t least, uint64_t greatest,
                       uint64_t weight, std::span<uint64_t> sums) {
  uint64_t* HWY_RESTRICT out = sums.data();
  for (size_t i = 0; i < sums.size(); ++i) {
    const uint64_t digit = words[i] - least;
    const uint64_t sum = out[i] == UINT64_MAX ? UINT64_MAX : out[i] + digit * weight;
    out[i] = digit > greatest ? UINT64_MAX : sum;
  }
}

inline void test_bits(std::span<const uint64_t> words, uint64_t least, uint64_t spare_bit,
                      const uint64_t* bits, uint8_t* HWY_RESTRICT outcomes) {
  for (size_t i = 0; i < words.size(); ++i) {
    const uint64_t bit = std::min(words[i] - least, spare_bit);
    outcomes[i] = bits[bit / 64] >> bit % 64 & 1;
  }
}

inline size_t count_bits(std::span<const uint64_t> words) {
  size_t count = 0;
  for (const uint64_t word : words) count += __builtin_popcountll(word);
  return count;
}

inline constexpr Probes kProbes{hash,   settle,     find_slices, unpack,    set_bits,
                                bounds, add_digits, test_bits,   count_bits};

}  // namespace bloomline::exact::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
