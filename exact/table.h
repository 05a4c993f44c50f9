// The hash table behind every exact answer.
//
// It is an array of cache lines. A key's hash picks its home line, and the key goes in the first
// free slot of that line or, if it is full, of a later one. So one vector comparison settles most
// keys. Homes ascend with the hashes, so the keys whose hashes share their first bits all fall in
// one slice of the table, which one thread can work on alone.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "bloomline/memory.h"
#include "bloomline/prefetch.h"
#include "bloomline/spec.h"

namespace bloomline::exact {

class Crew;

/// What a slot holds. Its first word is a hash, which is 0 only in a free slot. Where slots have
/// two words, a cache line has the four hashes first, and then the four second words.
enum class Slot : uint8_t {
  kWord,    ///< Only the hash. Distinct 64-bit keys have distinct hashes, so it identifies the key.
  kPair,    ///< The hash of two words, and the second word. Together they identify the key.
  kString,  ///< `string_hash`, and the address of the bytes.
};

constexpr size_t words_per_slot(Slot slot) { return slot == Slot::kWord ? 1 : 2; }
constexpr size_t slots_per_line(Slot slot) { return kWordsPerLine / words_per_slot(slot); }
/// How many words after a slot's hash its second word lies.
inline constexpr size_t kSecondWord = 4;

/// The high half of a string's hash, then its length plus one.
constexpr uint64_t string_hash(uint64_t hash, size_t length) {
  return (hash & 0xffffffff00000000) | (length + 1);
}
constexpr size_t length_of(uint64_t hash) { return (hash & 0xffffffff) - 1; }

inline uint64_t address_of(const char* bytes) { return std::bit_cast<uint64_t>(bytes); }
inline uint64_t address_of(std::string_view key) {
  return address_of(std::to_address(key.begin()));
}
inline char* bytes_at(uint64_t address) { return std::bit_cast<char*>(address); }
inline std::string_view string_of(uint64_t hash, uint64_t address) {
  return {bytes_at(address), length_of(hash)};
}

/// Throws `ArgumentError` for a key that is longer than `kMostKeyBytes`.
[[noreturn]] void throw_too_long(size_t length);

/// The cache line where the search for a hash starts. A table has at most `kMostLines` of them.
constexpr uint32_t home_of(uint64_t hash, uint32_t line_count) {
  return (hash >> 32) * line_count >> 32;
}
inline constexpr size_t kMostLines = 0xffffff00;

/// A table's number of cache lines is a power of two or a multiple of this, so that no line is
/// shared by two slices.
inline constexpr size_t kMostSlices = 256;

/// The number of cache lines in which `keys` keys take half of the slots. Throws `MemoryError` past
/// `kMostLines`.
size_t lines_for(size_t keys, Slot slot);

/// How the search for a key ended. A search that ends in one of the first two *settles* the key.
enum Outcome : uint8_t {
  kAbsent = 0,  ///< If it was to be inserted, it now is.
  kPresent = 1,
  kUnsettled = 2,  ///< It reached another thread's slice, and must be tried again later.
};

/// Some keys in the form that slots hold, field by field, with room for their outcomes.
struct Entries {
  uint64_t* hashes = nullptr;
  uint64_t* seconds = nullptr;  ///< Null for `Slot::kWord`.
  uint8_t* outcomes = nullptr;
  size_t size = 0;
  /// For keys that were just read from an array of numbers, the address of the first. Else 0.
  uint64_t source = 0;

  /// Call for each `i` in a loop over the entries. It prefetches later rows of the `source` array,
  /// so that the wait for the next keys overlaps with the work on these.
  [[gnu::always_inline]] void prefetch_source(size_t i) const {
    constexpr size_t kBytesAhead = 32 << 10;  // Past what `prefetch_later_rows` asks for.
    if (i % kWordsPerLine != 0 || source == 0) return;
    __builtin_prefetch(bytes_at(source + i * sizeof(uint64_t) + kBytesAhead), 0, 2);
  }

  /// The total length of the keys, for `Slot::kString`.
  [[nodiscard]] size_t string_bytes() const {
    size_t bytes = 0;
    for (const uint64_t hash : std::span(hashes, size)) bytes += length_of(hash);
    return bytes;
  }

  [[nodiscard]] Entries part(size_t first, size_t count) const {
    return {hashes + first, seconds != nullptr ? seconds + first : nullptr, outcomes + first,
            count};
  }
};

/// How to search a table.
struct Search {
  Slot slot;
  std::span<Line> lines;
  bool inserts = false;
  /// Whether to prefetch, since the table is likely to miss the L2 cache.
  bool prefetches = false;
  /// The cache line at which another thread's slice starts, if any. A search that gets there stops.
  const Line* fence = nullptr;
  /// For a table that holds only one slice: the number of leading bits that all its hashes share.
  unsigned shared_bits = 0;

  /// Searches for one key, in slots of the kind `kSlot`. Unless the key is unsettled, `place`
  /// becomes the address of the slot that has it or would have it.
  template <Slot kSlot>
  [[gnu::always_inline]] Outcome settle(uint64_t hash, uint64_t second, uint64_t*& place) const {
    constexpr size_t kSlots = slots_per_line(kSlot);
    for (Line* line = &lines[home_of(hash << shared_bits, lines.size())];;) {
      uint64_t* const words = line->words;
      // Counting costs less than a branch for each slot, which could not be predicted.
      size_t taken = 0;
      unsigned hits = 0;
      for (size_t i = kSlots; i-- > 0;) {
        taken += words[i] != 0 ? 1 : 0;
        hits = 2 * hits + (words[i] == hash ? 1 : 0);
      }
      for (; hits != 0; hits &= hits - 1) {
        place = words + std::countr_zero(hits);
        if (kSlot == Slot::kWord || (kSlot == Slot::kPair && place[kSecondWord] == second) ||
            (kSlot == Slot::kString &&
             string_of(hash, place[kSecondWord]) == string_of(hash, second))) {
          return kPresent;
        }
      }
      if (taken < kSlots) {
        place = words + taken;
        if (inserts) *place = hash;
        if (inserts && kSlot != Slot::kWord) place[kSecondWord] = second;
        return kAbsent;
      }
      if (++line == fence) return kUnsettled;
      if (line == lines.data() + lines.size()) line = lines.data();
    }
  }
};

class Table {
 public:
  explicit Table(Slot slot) : slot_(slot) {}
  Table(const Table& other);
  Table(Table&& other) noexcept = default;
  Table& operator=(Table&& other) noexcept = default;

  [[nodiscard]] Slot slot() const { return slot_; }
  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] std::span<Line> lines() const { return memory_.as<Line>(); }
  [[nodiscard]] size_t size_bytes() const { return lines().size_bytes(); }

  /// The most keys that the table should hold. With more, too many searches need a second cache
  /// line.
  [[nodiscard]] size_t capacity() const { return lines().size() * slots_per_line(slot_) * 11 / 16; }
  [[nodiscard]] size_t lines_for(size_t keys) const { return exact::lines_for(keys, slot_); }

  /// Moves the keys to a new array of cache lines. If it throws, nothing has changed.
  void resize(size_t line_count, Crew& crew);

  /// Makes room for `more` keys, in at least `least_lines` cache lines. If the table must grow for
  /// that, it gets room for at least `expected` keys in all.
  void make_room(size_t more, size_t expected, size_t least_lines, Crew& crew);

  /// A search of the whole table, which must have at least one cache line.
  [[nodiscard]] Search search() const;

  /// Whoever inserts keys through a `Search` reports their number.
  void count_inserted(size_t keys) { size_ += keys; }

  /// Calls `visit(hash, second_word)` for each key.
  template <class Visit>
  void for_each(const Visit& visit) const {
    for (const Line& line : lines()) {
      for (size_t i = 0; i < slots_per_line(slot_) && line.words[i] != 0; ++i) {
        visit(line.words[i], slot_ == Slot::kWord ? 0 : line.words[kSecondWord + i]);
      }
    }
  }

 private:
  Slot slot_;
  Memory memory_;
  size_t size_ = 0;
};

}  // namespace bloomline::exact
