// An exact set of keys, in bounded memory.
#pragma once

#include <bloomline/memory.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

namespace bloomline::cli {

/// An open-addressed table of 8-byte slots, over keys that lie end to end in large chunks. Hashes
/// only narrow the search: keys are equal when their bytes are.
///
/// An entry is a key's length in 4 bytes, a value of the caller's, the key, and padding to 4 bytes.
class KeyTable {
 public:
  struct Place {
    char* value = nullptr;  ///< Null if the key is not in the table. It may be unaligned.
    bool is_new = false;
  };

  /// It takes at most `memory` bytes, unless its first key alone needs more.
  KeyTable(size_t memory, size_t value_bytes);

  /// Finds the key, or adds it with a value of zeros. Once one key has not fitted, none is added.
  Place insert(std::string_view key, uint64_t hash) {
    uint64_t& slot = slot_for(key, hash);
    return slot != 0 ? Place{value_of(slot), false} : add(slot, key, hash);
  }

  [[nodiscard]] bool contains(std::string_view key, uint64_t hash) const {
    return slot_for(key, hash) != 0;
  }

  /// A search misses the cache twice. Call this well ahead of it, and `prefetch_key` in between.
  /// Unless they are inlined first, GCC finds that they have no effect, and drops the calls.
  [[gnu::always_inline]] void prefetch_slot(uint64_t hash) const {
    __builtin_prefetch(&slots_[home_of(hash)]);
  }
  [[gnu::always_inline]] void prefetch_key(uint64_t hash) const {
    if (const uint64_t slot = slots_[next_match(home_of(hash), hash)]; slot != 0) {
      __builtin_prefetch(entry_of(slot));
      __builtin_prefetch(entry_of(slot) + kTypicalEntryBytes);
    }
  }

  /// Visits the values in the order in which their keys were added.
  void for_each_value(const std::function<void(const char*)>& visit) const;

 private:
  // A slot is 0, or the high half of a hash and the place of an entry: a chunk, counted from 1, and
  // an offset in it. Places have 32 bits, so a table ends at 16 GiB.
  using Length = uint32_t;
  static constexpr uint64_t kHashBits = 0xffffffff00000000;
  static constexpr size_t kAlignment = 4;
  static constexpr unsigned kOffsetBits = 19;
  static constexpr size_t kMostChunks = (size_t{1} << (32 - kOffsetBits)) - 1;
  static constexpr size_t kLargeChunk = kAlignment << kOffsetBits;  // One huge page.
  static constexpr size_t kTypicalEntryBytes = 56;

  struct Chunk {
    Memory memory;
    size_t used = 0;
  };

  static Length length_of(const char* entry) {
    Length length = 0;
    std::memcpy(&length, entry, sizeof length);
    return length;
  }

  [[nodiscard]] size_t home_of(uint64_t hash) const { return (hash >> 32) * slots_.size() >> 32; }
  [[nodiscard]] size_t after(size_t index) const { return (index + 1) & (slots_.size() - 1); }

  // The first slot from `index` on that is empty or has this hash.
  [[nodiscard]] size_t next_match(size_t index, uint64_t hash) const {
    while (slots_[index] != 0 && ((slots_[index] ^ hash) & kHashBits) != 0) index = after(index);
    return index;
  }

  [[nodiscard]] char* entry_of(uint64_t slot) const {
    const auto place = static_cast<uint32_t>(slot);
    return chunks_[(place >> kOffsetBits) - 1].memory.as<char>().data() +
           place % (1U << kOffsetBits) * kAlignment;
  }
  [[nodiscard]] char* value_of(uint64_t slot) const { return entry_of(slot) + sizeof(Length); }

  // The key's slot, or the empty one where it belongs.
  [[nodiscard]] uint64_t& slot_for(std::string_view key, uint64_t hash) const {
    for (size_t index = home_of(hash);; index = after(index)) {
      index = next_match(index, hash);
      if (slots_[index] == 0) return slots_[index];
      const char* entry = entry_of(slots_[index]);
      if (key == std::string_view(entry + sizeof(Length) + value_bytes_, length_of(entry))) {
        return slots_[index];
      }
    }
  }

  [[nodiscard]] size_t entry_bytes(size_t key_bytes) const {
    return (sizeof(Length) + value_bytes_ + key_bytes + kAlignment - 1) / kAlignment * kAlignment;
  }

  Place add(uint64_t& slot, std::string_view key, uint64_t hash);
  bool make_room(size_t bytes);
  bool double_slots();

  size_t limit_;
  size_t value_bytes_;
  Memory slot_memory_;
  std::span<uint64_t> slots_;
  std::vector<Chunk> chunks_;
  size_t chunk_bytes_ = 0;
  size_t size_ = 0;
  bool is_full_ = false;
};

}  // namespace bloomline::cli
