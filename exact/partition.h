// The keys that a sieve has spilled to one partition, in order.
//
// An entry is a number, `size * 4 + Role`, and then a key of that size. A key that is the same as
// the one before it is only counted, so a key that fills the input takes next to no room.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "bloomline/tape.h"

namespace bloomline::exact {

enum class Role : uint8_t {
  kListed,  ///< The key came from `Sieve::list` or from the table, and needs no answer.
  kAsked,
  kRepeat,  ///< No key follows. The last key is asked about `size` more times.
};

class Partition {
 public:
  Partition(SpillFile& file, size_t buffer_bytes)
      : tape_(file, buffer_bytes), buffer_bytes_(buffer_bytes) {}

  /// Whether `key` is the key that was added last. It says no if that key has left the buffer.
  [[nodiscard]] bool ends_with(std::string_view key, uint64_t hash) const {
    return hash == last_hash_ && last_key_.data() != nullptr && key == last_key_;
  }

  void add(std::string_view key, uint64_t hash, Role role) {
    const uint64_t header = header_of(key.size(), role);
    const size_t header_bytes = header < 0x80 ? 1 : 2;
    ++keys_;
    last_hash_ = hash;
    last_role_ = role;
    repeat_entry_ = nullptr;
    if (header >= 0x80 * 0x80 || header_bytes + key.size() > buffer_bytes_) [[unlikely]] {
      return add_long(key, header);
    }
    char* const copy = put_number(header, tape_.extend(header_bytes + key.size()));
    last_key_ = {copy, key.copy(copy, key.size())};
  }

  /// Records one more question about the last key, without storing that key again. Returns false if
  /// it cannot, and then the caller must `add` the key.
  bool ask_again() {
    const auto full_repeat = static_cast<char>(header_of(0x7f / kRoles, Role::kRepeat));
    if (repeat_entry_ == nullptr || *repeat_entry_ == full_repeat) {
      // The reader must find the key in the same chunk.
      if (last_role_ != Role::kAsked || tape_.room() == 0) return false;
      repeat_entry_ = tape_.extend(1);
      *repeat_entry_ = static_cast<char>(header_of(0, Role::kRepeat));
    }
    *repeat_entry_ += kRoles;
    return true;
  }

  /// Call after the last key.
  void seal() {
    last_key_ = {};
    tape_.seal();
  }

  [[nodiscard]] uint64_t size_bytes() const { return tape_.size(); }
  [[nodiscard]] uint64_t keys() const { return keys_; }
  /// At least the size of the longest key.
  [[nodiscard]] size_t longest_key() const { return std::max(longest_key_, buffer_bytes_); }

  /// Calls `visit(keys, role)` for runs of `kListed` or `kAsked` keys, in order.
  template <class Visit>
  void for_each_run(const Visit& visit) const {
    std::array<std::string_view, kRunKeys + 0x80 / kRoles> keys;
    Tape::Reader reader(tape_);
    for (std::string_view chunk; !(chunk = reader.next_chunk()).empty();) {
      std::string_view key;
      Role role = Role::kAsked;
      size_t count = 0;
      for (const char* at = chunk.data(); at != chunk.data() + chunk.size();) {
        const uint64_t header = take_number(at);
        const size_t size = header / kRoles;
        const auto entry = static_cast<Role>(header % kRoles);
        if (count >= kRunKeys || (entry != role && entry != Role::kRepeat && count > 0)) {
          visit(std::span(keys).first(std::exchange(count, 0)), role);
        }
        if (entry == Role::kRepeat) {
          for (size_t i = 0; i < size; ++i) keys[count++] = key;
        } else {
          role = entry;
          keys[count++] = key = {std::exchange(at, at + size), size};
        }
      }
      visit(std::span(keys).first(count), role);
    }
  }

 private:
  static constexpr unsigned kRoles = 4;
  // Enough for a table's cache misses to overlap, and few enough for the L1 cache.
  static constexpr size_t kRunKeys = 960;

  static constexpr uint64_t header_of(size_t size, Role role) {
    return uint64_t{size} * kRoles + static_cast<unsigned>(role);
  }

  void add_long(std::string_view key, uint64_t header) {
    std::array<char, kMostNumberBytes> digits{};
    tape_.append({digits.data(), put_number(header, digits.data())}, key);
    last_key_ = {};
    longest_key_ = std::max(longest_key_, key.size());
  }

  Tape tape_;
  size_t buffer_bytes_;
  uint64_t keys_ = 0;
  size_t longest_key_ = 0;
  uint64_t last_hash_ = 0;
  std::string_view last_key_;  // In the tape's buffer, or null.
  Role last_role_ = Role::kAsked;
  char* repeat_entry_ = nullptr;  // The last entry, if that is of `Role::kRepeat`.
};

}  // namespace bloomline::exact
