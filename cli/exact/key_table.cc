#include "cli/exact/key_table.h"

#include <algorithm>
#include <utility>

#include "cli/units.h"

namespace bloomline::cli {
namespace {

constexpr size_t kFirstSlots = 256;
constexpr size_t kSmallChunk = 64 * kKiB;

}  // namespace

KeyTable::KeyTable(size_t memory, size_t value_bytes)
    : limit_(memory),
      value_bytes_(value_bytes),
      slot_memory_(kFirstSlots * sizeof(uint64_t)),
      slots_(slot_memory_.as<uint64_t>()) {}

KeyTable::Place KeyTable::add(uint64_t& slot, std::string_view key, uint64_t hash) {
  const size_t bytes = entry_bytes(key.size());
  is_full_ = is_full_ || !make_room(bytes);
  if (is_full_) return {};

  Chunk& chunk = chunks_.back();
  slot = (hash & kHashBits) | chunks_.size() << kOffsetBits | chunk.used / kAlignment;
  chunk.used += bytes;
  char* entry = entry_of(slot);
  const auto length = static_cast<Length>(key.size());
  std::memcpy(entry, &length, sizeof length);
  key.copy(entry + sizeof length + value_bytes_, key.size());

  // Past three quarters, runs of taken slots get long.
  if (++size_ > slots_.size() / 4 * 3) is_full_ = !double_slots();
  return {entry + sizeof length, true};
}

bool KeyTable::make_room(size_t bytes) {
  if (!chunks_.empty() && chunks_.back().used + bytes <= chunks_.back().memory.as<char>().size()) {
    return true;
  }
  // Huge pages are faster, but too coarse for a small input or a small limit.
  const bool is_large = chunk_bytes_ >= kLargeChunk / 4 && limit_ >= 4 * kLargeChunk;
  const size_t size = std::max(bytes, is_large ? kLargeChunk : kSmallChunk);
  const size_t total =
      Memory::footprint(slots_.size_bytes()) + chunk_bytes_ + Memory::footprint(size);
  if (!chunks_.empty() && (total > limit_ || chunks_.size() == kMostChunks)) return false;
  chunks_.push_back({Memory(size)});
  chunk_bytes_ += Memory::footprint(size);
  return true;
}

bool KeyTable::double_slots() {
  const size_t bytes = 2 * slots_.size_bytes();
  if (chunk_bytes_ + Memory::footprint(bytes / 2) + Memory::footprint(bytes) > limit_) return false;
  const Memory old = std::exchange(slot_memory_, Memory(bytes));
  slots_ = slot_memory_.as<uint64_t>();
  // Slots are in the order of their hashes, nearly, so this runs through both arrays in order.
  for (const uint64_t slot : old.as<uint64_t>()) {
    if (slot == 0) continue;
    size_t index = home_of(slot);
    while (slots_[index] != 0) index = after(index);
    slots_[index] = slot;
  }
  return true;
}

void KeyTable::for_each_value(const std::function<void(const char*)>& visit) const {
  for (const Chunk& chunk : chunks_) {
    const char* entries = chunk.memory.as<char>().data();
    for (size_t at = 0; at < chunk.used; at += entry_bytes(length_of(entries + at))) {
      visit(entries + at + sizeof(Length));
    }
  }
}

}  // namespace bloomline::cli
