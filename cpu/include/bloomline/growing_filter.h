// A filter that needs no capacity. docs/growing.md explains how it keeps its error rate.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "bloomline/envelope.h"
#include "bloomline/filter.h"

namespace bloomline {

/// What a growing filter must do.
struct Growth {
  static constexpr double kLeastFpr = 1e-12;

  /// The error rate that the filter never exceeds, however far it grows.
  double fpr = kDefaultFpr;
  /// The most that `size_bytes()` may come to. Without it, the filter grows while memory lasts.
  std::optional<uint64_t> max_bytes = std::nullopt;
  uint64_t seed = 0;

  friend bool operator==(const Growth&, const Growth&) = default;
};

/// A chain of ordinary filters, called stages. A new key goes into the last stage, and when that is
/// full, into a larger one. From a million keys on, the chain takes at most four times the memory
/// of a `Filter` of the right capacity, for any `fpr` up to 0.1.
///
/// Its calls work as those of `Filter` do, with these differences:
/// - An add throws `OverfillError`, after it has finished, only if the keys no longer fit within
///   `max_bytes` at the error rate asked for.
/// - If the system refuses the memory for a stage, the add throws `MemoryError`. All earlier keys
///   stay, and so do the batch's keys up to some point. The same add can be made again.
/// - The bits depend on the order of the keys, though not on batches or threads. Two growing
///   filters cannot merge.
class GrowingFilter {
 public:
  struct Stage {
    Storage storage;
    uint64_t keys = 0;  ///< How many keys were added here. False positives are not counted.
  };

  /// An empty filter of up to 64 KiB. Throws `ArgumentError` for a value out of range.
  explicit GrowingFilter(const Growth& growth = {}, const KeyOptions& key_options = {});

  /// Makes an empty filter's first stage large enough for about this many keys, within `max_bytes`.
  /// They then take one probe each, and the memory is taken whether they come or not. It does
  /// nothing to a filter that has keys. Throws `MemoryError`.
  void reserve(uint64_t keys);

  void add(const Keys& keys, const Options& options = {});

  /// Adds the keys in order, flags each that was surely absent just before, and returns their
  /// number. A repeat is never flagged. A key's first occurrence is, unless it is a false positive.
  size_t add_new(const Keys& keys, Flags is_new, const Options& options = {});

  /// Flags the keys that may be present, and returns their number.
  size_t contains(const Keys& keys, Flags hits, const Options& options = {}) const;

  /// The same as a bitmap of `(keys.size() + 7) / 8` bytes, lowest bit first, padded with zeros.
  size_t contains_bitmap(const Keys& keys, std::span<uint8_t> bitmap,
                         const Options& options = {}) const;

  /// The number of keys that may be present.
  [[nodiscard]] size_t count(const Keys& keys, const Options& options = {}) const;

  /// The positions of the keys that may be present, ascending.
  [[nodiscard]] std::vector<uint64_t> indices(const Keys& keys, const Options& options = {}) const;

  /// Adds one key, and tells whether it was surely absent.
  template <Key T>
  bool add(const T& key, const Options& options = {}) {
    if (!ledger_.adds_as_is(kind_of(key)))
      return insert(Keys::one(OneKey<T>(key)), {}, options) > 0;
    check_writable();
    const bool is_new = add_hash(spec::hash(key, growth_.seed));
    if (!options.allow_overfill) check_fill();
    return is_new;
  }

  template <Key T>
  [[nodiscard]] bool contains(const T& key) const {
    if (!ledger_.queries_as_is(kind_of(key))) return count(Keys::one(OneKey<T>(key))) > 0;
    return any_has(stages_, spec::hash(key, growth_.seed));
  }

  /// Throws `OverfillError` if more keys were added than fit within `max_bytes`.
  void check_fill() const;

  /// Removes all keys, forgets their type and frees their memory. The `KeyOptions` stay.
  void clear();

  [[nodiscard]] const Growth& growth() const { return growth_; }
  /// The error rate asked for. `fill().fpr` is the current one.
  [[nodiscard]] double fpr() const { return growth_.fpr; }
  [[nodiscard]] KeyKind key_kind() const { return ledger_.kind(); }
  [[nodiscard]] const KeyType& key_type() const { return ledger_.key_type(); }
  [[nodiscard]] size_t size_bytes() const;
  /// Oldest first.
  [[nodiscard]] std::span<const Stage> stages() const { return stages_; }
  /// Whether the filter is mapped. A copy of it is writable.
  [[nodiscard]] bool read_only() const { return stages_.empty() || stages_[0].storage.read_only(); }

  /// The number of distinct keys, and an estimate of the current error rate. The number misses the
  /// keys that were false positives when they were added. It is instant, since it reads no bits.
  [[nodiscard]] Fill fill() const;

  /// Replaces the file atomically: after any failure it is whole, old or new. Throws `FileError`.
  void save(const std::filesystem::path& path) const;
  [[nodiscard]] std::vector<std::byte> to_bytes() const;
  /// `to_bytes` into the caller's memory, whose size must be `saved_size()`.
  void write(std::span<std::byte> bytes) const;
  [[nodiscard]] uint64_t saved_size() const;

  /// These verify every byte. They throw `FileError`, or `FormatError` with the cause, which may be
  /// that the file holds a fixed filter: `load_any_filter` takes both.
  static GrowingFilter load(format::Reader reader);
  static GrowingFilter load(const std::filesystem::path& path) {
    return load(format::Reader(path));
  }
  static GrowingFilter from_bytes(std::span<const std::byte> bytes) {
    return load(format::Reader(bytes));
  }
  /// Read-only, with one copy in memory for all processes. The file may be replaced meanwhile, as
  /// `save` does, but not overwritten in place.
  static GrowingFilter map(format::Reader reader);
  static GrowingFilter map(const std::filesystem::path& path) { return map(format::Reader(path)); }

  /// Whether the stages have equal shapes and bits.
  friend bool operator==(const GrowingFilter& left, const GrowingFilter& right);

 private:
  GrowingFilter(const Growth& growth, const KeyType& key_type, std::vector<Stage> stages);

  static bool any_has(std::span<const Stage> stages, uint64_t hash);
  [[nodiscard]] size_t query(const Keys& keys, Answers answers, const Options& options) const;
  size_t insert(const Keys& keys, Answers answers, const Options& options);
  bool add_hash(uint64_t hash);
  void check_writable() const;

  Growth growth_;
  Ledger ledger_;  // Only for the key type. The stages know nothing but hashes.
  std::vector<Stage> stages_;
};

/// For a caller that takes whichever kind of filter a file holds. `std::visit` reaches the calls
/// that both have.
using AnyFilter = std::variant<Filter, GrowingFilter>;

/// As `load` and `map` of the kind that the file holds. Pass `format::Reader(path)`, or for
/// `load_any_filter` also `format::Reader(bytes)`.
AnyFilter load_any_filter(format::Reader reader);
AnyFilter map_any_filter(format::Reader reader);

}  // namespace bloomline
