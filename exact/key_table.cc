#include "bloomline/key_table.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "bloomline/key_encoder.h"
#include "exact/crew.h"
#include "exact/probes.h"
#include "exact/table.h"

namespace bloomline {

// The slots point at keys that lie end to end in chunks, each after its length and its value.
class KeyTable::State {
 public:
  State(size_t memory, size_t value_bytes, unsigned threads)
      : limit_(memory), value_bytes_(value_bytes), threads_(threads) {}

  // Inserts keys from the front, as many as surely fit, or only finds them if none fits. Returns
  // how many keys it handled.
  size_t insert(std::span<const std::string_view> keys, const uint64_t* hashes, Place* places) {
    size_t count = std::min(keys.size(), exact::kMostProbed);
    if (is_full_) return find(keys, hashes, places);
    while (count > 0 && !make_room(keys.first(count))) count /= 2;
    if (count == 0) {
      // There is no room for a new key. But the table counts as full only once such a key comes.
      count = find(keys, hashes, places);
      is_full_ = std::any_of(places, places + count, [](Place at) { return at.value == nullptr; });
      return count;
    }

    Run run(keys.first(count), hashes);
    exact::Search search = table_.search();
    search.inserts = true;
    table_.count_inserted(probes_.settle(search, run.entries, run.slots.data()).absent);
    for (size_t i = 0; i < count; ++i) {
      const bool is_new = run.entries.outcomes[i] == exact::kAbsent;
      if (is_new) run.slots[i][exact::kSecondWord] = exact::address_of(keep(keys[i]));
      places[i] = {value_in(run.slots[i]), is_new};
    }
    return count;
  }

  size_t find(std::span<const std::string_view> keys, const uint64_t* hashes, Place* places) const {
    const size_t count = std::min(keys.size(), exact::kMostProbed);
    std::fill_n(places, count, Place{});
    if (table_.size() == 0) return count;
    Run run(keys.first(count), hashes);
    probes_.settle(table_.search(), run.entries, run.slots.data());
    for (size_t i = 0; i < count; ++i) {
      if (run.entries.outcomes[i] == exact::kPresent) places[i].value = value_in(run.slots[i]);
    }
    return count;
  }

  void for_each(const std::function<void(std::string_view, const char*)>& visit) const {
    for (const Chunk& chunk : chunks_) {
      const char* const start = chunk.memory.as<char>().data();
      for (const char* at = start; at < start + chunk.used;) {
        Length length = 0;
        std::memcpy(&length, at, sizeof length);
        visit({at + sizeof length + value_bytes_, length}, at + sizeof length);
        at += record_bytes(length);
      }
    }
  }

  void reserve(size_t keys) {
    // A table that is half full at 80% of the keys is full, at 11/16, only at 110% of them.
    const size_t lines = table_.lines_for(keys - keys / 5);
    if (keys <= most_keys() ||
        size_bytes() + Memory::footprint(lines * sizeof(Line)) > limit_ / 3) {
      return;
    }
    exact::Crew crew({.threads = threads_});
    table_.resize(lines, crew);
  }

  void lower_limit(size_t memory) { limit_ = std::min(limit_, memory); }

  [[nodiscard]] bool is_full() const { return is_full_; }
  [[nodiscard]] size_t size() const { return table_.size(); }
  [[nodiscard]] size_t size_bytes() const {
    return chunk_bytes_ + Memory::footprint(table_.size_bytes());
  }

 private:
  using Length = uint32_t;
  static constexpr size_t kSmallChunk = 64 << 10;
  static constexpr size_t kHugePage = 2 << 20;

  struct Chunk {
    Memory memory;
    size_t used = 0;
  };

  struct Run {
    Run(std::span<const std::string_view> keys, const uint64_t* key_hashes) {
      entries = arrays.entries(exact::Slot::kString).part(0, keys.size());
      for (size_t i = 0; i < keys.size(); ++i) {
        if (keys[i].size() > kMostKeyBytes) exact::throw_too_long(keys[i].size());
        entries.hashes[i] = exact::string_hash(key_hashes[i], keys[i].size());
        entries.seconds[i] = exact::address_of(keys[i]);
      }
    }

    exact::EntryArrays arrays;
    std::array<uint64_t*, exact::kMostProbed> slots;
    exact::Entries entries;
  };

  [[nodiscard]] size_t record_bytes(size_t key_bytes) const {
    return sizeof(Length) + value_bytes_ + key_bytes;
  }

  [[nodiscard]] char* value_in(const uint64_t* slot) const {
    return exact::bytes_at(slot[exact::kSecondWord]) - value_bytes_;
  }

  const char* keep(std::string_view key) {
    Chunk& chunk = chunks_.back();
    char* const record = chunk.memory.as<char>().data() + chunk.used;
    chunk.used += record_bytes(key.size());
    const auto length = static_cast<Length>(key.size());
    std::memcpy(record, &length, sizeof length);
    key.copy(record + sizeof length + value_bytes_, key.size());
    return record + sizeof length + value_bytes_;
  }

  // Makes room for all these keys as if each were new, or returns false. The table's very first key
  // gets room even past the limit.
  bool make_room(std::span<const std::string_view> keys) {
    const bool must_fit = table_.size() == 0 && keys.size() == 1;
    size_t bytes = 0;
    for (const std::string_view key : keys) bytes += record_bytes(key.size());
    return (table_.size() + keys.size() <= most_keys() || grow_table(keys.size(), must_fit)) &&
           (bytes <= chunk_room() || add_chunk(bytes, keys.size() == 1, must_fit));
  }

  // A table that cannot grow is filled further, since slower searches cost less than spilling.
  [[nodiscard]] size_t most_keys() const {
    return cannot_grow_ ? table_.lines().size() * 4 * 3 / 4 : table_.capacity();
  }

  [[nodiscard]] size_t chunk_room() const {
    return chunks_.empty() ? 0 : chunks_.back().memory.as<char>().size() - chunks_.back().used;
  }

  bool grow_table(size_t more_keys, bool must_fit) {
    if (cannot_grow_) return false;
    const size_t needed = table_.size() + more_keys;
    const size_t free_bytes = limit_ - std::min(limit_, size_bytes());
    // Slots for more keys than there is room to keep would be wasted.
    const size_t bytes_per_key = chunk_bytes_ / std::max<size_t>(table_.size(), 1) + 20;
    const size_t most_that_fit =
        size_bytes() > kHugePage ? limit_ / bytes_per_key * 5 / 8 : SIZE_MAX;
    for (size_t keys = std::min(needed + needed / 2, most_that_fit); keys >= needed;
         keys -= keys / 8 + 1) {
      const size_t lines = table_.lines_for(keys);
      // Growing briefly holds the old cache lines, the new ones, and a counter for each new one.
      if (Memory::footprint(lines * sizeof(Line)) + Memory::footprint(lines) <= free_bytes ||
          must_fit) {
        exact::Crew crew({.threads = threads_});
        table_.resize(lines, crew);
        return true;
      }
    }
    cannot_grow_ = table_.size() > 0;
    return needed <= most_keys();
  }

  // Returns false if memory is short. It also does so for several keys while the last chunk has
  // much room left, so that the caller tries fewer keys and fills that chunk.
  bool add_chunk(size_t bytes, bool is_one_key, bool must_fit) {
    if (!is_one_key && chunk_room() > kSmallChunk / 16) return false;
    // Huge pages are faster, but too coarse for a small input or a small limit.
    const bool is_large = chunk_bytes_ >= kHugePage / 4 && size_bytes() + 4 * kHugePage <= limit_;
    const size_t size = std::max(bytes, is_large ? kHugePage : std::min(kSmallChunk, limit_ / 8));
    if (size_bytes() + Memory::footprint(size) > limit_ && !must_fit) return false;
    chunks_.push_back({Memory(size)});
    chunk_bytes_ += Memory::footprint(size);
    return true;
  }

  const exact::Probes& probes_ = exact::probes();
  size_t limit_;
  size_t value_bytes_;
  unsigned threads_;
  exact::Table table_{exact::Slot::kString};
  std::vector<Chunk> chunks_;
  size_t chunk_bytes_ = 0;
  bool cannot_grow_ = false;
  bool is_full_ = false;
};

KeyTable::KeyTable(size_t memory, size_t value_bytes, unsigned threads)
    : state_(std::make_unique<State>(memory, value_bytes, threads)) {}
KeyTable::KeyTable(KeyTable&& other) noexcept = default;
KeyTable& KeyTable::operator=(KeyTable&& other) noexcept = default;
KeyTable::~KeyTable() = default;

void KeyTable::insert(std::span<const std::string_view> keys, std::span<const uint64_t> hashes,
                      std::span<Place> places) {
  exact::with_memory_errors([&] {
    for (size_t done = 0; done < keys.size();) {
      done += state_->insert(keys.subspan(done), &hashes[done], &places[done]);
    }
  });
}

void KeyTable::find(std::span<const std::string_view> keys, std::span<const uint64_t> hashes,
                    std::span<Place> places) const {
  for (size_t done = 0; done < keys.size();) {
    done += state_->find(keys.subspan(done), &hashes[done], &places[done]);
  }
}

void KeyTable::reserve(size_t keys) {
  exact::with_memory_errors([&] { state_->reserve(keys); });
}

void KeyTable::lower_limit(size_t memory) { state_->lower_limit(memory); }

bool KeyTable::is_full() const { return state_->is_full(); }
size_t KeyTable::size() const { return state_->size(); }
size_t KeyTable::size_bytes() const { return state_->size_bytes(); }

void KeyTable::for_each(const std::function<void(std::string_view, const char*)>& visit) const {
  state_->for_each(visit);
}

}  // namespace bloomline
