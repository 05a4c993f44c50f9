// The table behind `Set`, for callers that bring their own bytes, hashes and memory limit.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string_view>

namespace bloomline {

/// An exact set of strings, each with a value of the caller's, in bounded memory. A key takes its
/// own bytes, its value's, and 25 to 45 more. Any number of threads may `find`, or one may
/// `insert`.
///
/// Hashes only narrow the search: keys are equal when their bytes are. Equal keys must have equal
/// hashes. Only the high 32 bits of a hash are used, so partition keys by the low ones.
class KeyTable {
 public:
  struct Place {
    /// Null if the key is not in the table. It may be unaligned, and never moves.
    char* value = nullptr;
    bool is_new = false;
  };

  /// It takes at most `memory` bytes, even while it grows, unless its first key alone needs more.
  /// Up to `threads` threads move its slots when it grows.
  explicit KeyTable(size_t memory, size_t value_bytes = 0, unsigned threads = 1);
  KeyTable(KeyTable&& other) noexcept;
  KeyTable& operator=(KeyTable&& other) noexcept;
  ~KeyTable();

  /// Finds each key in turn, or adds a copy with a value of zeros. Once the table `is_full`, keys
  /// are only found. Pass hundreds at a time, so that their cache misses overlap. Throws
  /// `MemoryError` if the system refuses memory below the limit.
  void insert(std::span<const std::string_view> keys, std::span<const uint64_t> hashes,
              std::span<Place> places);

  void find(std::span<const std::string_view> keys, std::span<const uint64_t> hashes,
            std::span<Place> places) const;

  /// Makes room for about this many keys now, which is faster than growing step by step. It does
  /// nothing if that would take over a third of the memory limit.
  void reserve(size_t keys);

  /// From now on it grows only within `memory` bytes, if that is less than before.
  void lower_limit(size_t memory);

  /// Whether some key did not fit. No key is added after that, so a key is either added at its
  /// first occurrence, or never.
  [[nodiscard]] bool is_full() const;
  [[nodiscard]] size_t size() const;
  /// The memory taken now.
  [[nodiscard]] size_t size_bytes() const;

  /// Visits the keys and their values in the order in which they were added.
  void for_each(const std::function<void(std::string_view key, const char* value)>& visit) const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace bloomline
