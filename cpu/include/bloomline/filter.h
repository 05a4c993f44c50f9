// The filter, on the CPU.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <utility>
#include <vector>

#include "bloomline/answers.h"
#include "bloomline/key_kind.h"
#include "bloomline/keys.h"
#include "bloomline/model.h"
#include "bloomline/options.h"
#include "bloomline/sizing.h"
#include "bloomline/storage.h"

namespace bloomline {

namespace cpu {
// Not for users: the single-key kernels of the SIMD target in use, here so that one call reaches
// them.
extern std::atomic<bool (*)(Line*, const Shape&, uint64_t)> test_and_add_one;
extern std::atomic<bool (*)(const Line*, const Shape&, uint64_t)> contains_one;
}  // namespace cpu

/// A set of keys that can be asked "may this key be in you?". "No" is always right; "yes" is wrong
/// for about `fpr` of the absent keys.
///
/// As with a standard container, any number of threads may read, or one may write. Calls that take
/// keys throw `KeyKindError` for a kind that could silently miss (see `combine`). Calls that add
/// throw `OverfillError` after they have finished, if the filter is then overfilled.
class Filter {
 public:
  /// An empty filter. Throws as `choose_parameters` does, or `MemoryError`.
  explicit Filter(const Sizing& sizing) : storage_(Ledger(choose_parameters(sizing))) {}
  /// Takes over lines from elsewhere, such as another backend.
  static Filter from_storage(Storage storage) { return {Adopt{}, std::move(storage)}; }

  /// An empty filter with the shape, capacity and error rate of another, so that the two can merge.
  static Filter like(const Filter& other) { return like(other.parameters()); }
  static Filter like(const Parameters& other) { return from_storage(Storage(Ledger(other))); }

  /// A filter that holds these keys, with their number as its capacity.
  static Filter from_keys(const Keys& keys, double fpr = kDefaultFpr, const Options& options = {});

  void add(const Keys& keys, const Options& options = {});

  /// Adds the keys, flags those that were surely absent at their turn, and returns their number. A
  /// repeat is never flagged; a first occurrence is, but for the error rate.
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
    const bool was_present = set_bits(key);
    record_adds(1, options);
    return !was_present;
  }

  template <Key T>
  [[nodiscard]] bool contains(const T& key) const {
    storage_.ledger().check(kind_of(key));
    const auto test = cpu::contains_one.load(std::memory_order_relaxed);
    return test(lines().data(), shape(), spec::hash(key, shape().seed));
  }

  /// Union: afterwards this is the filter that the keys of both would have made.
  /// Throws `ArgumentError`, naming the difference, unless the shapes are equal.
  void unite(const Filter& other, const Options& options = {});

  /// Intersection: every key that both hold stays. More bits stay too than those keys alone would
  /// set, so the error rate is between that of a filter of them and the lower one of the two.
  void intersect(const Filter& other, const Options& options = {});

  /// Removes all keys, and forgets their kind.
  void clear();

  [[nodiscard]] const Parameters& parameters() const { return storage_.ledger().parameters(); }
  [[nodiscard]] const Shape& shape() const { return parameters().shape; }
  [[nodiscard]] uint64_t capacity() const { return parameters().capacity; }
  /// The error rate asked for. `fill().fpr` is the current one.
  [[nodiscard]] double fpr() const { return parameters().fpr; }
  [[nodiscard]] KeyKind key_kind() const { return storage_.ledger().kind(); }
  [[nodiscard]] size_t size_bytes() const { return lines().size_bytes(); }
  [[nodiscard]] std::span<const Line> lines() const { return storage_.lines(); }
  [[nodiscard]] const Storage& storage() const { return storage_; }

  /// Estimates the number of distinct keys and the current error rate. Reads every line.
  [[nodiscard]] Fill fill(const Options& options = {}) const;

  /// Replaces the file atomically: after any failure it is whole, old or new. Throws `FileError`.
  void save(const std::filesystem::path& path) const;
  [[nodiscard]] std::vector<std::byte> to_bytes() const;

  /// These verify every byte. They throw `FileError`, or `FormatError` with the cause.
  static Filter load(const std::filesystem::path& path);
  static Filter from_bytes(std::span<const std::byte> bytes);
  /// Read-only, with one copy in memory for all processes. The file may be replaced meanwhile, as
  /// `save` does, but not overwritten in place.
  static Filter map(const std::filesystem::path& path);

  Filter& operator|=(const Filter& other) { return unite(other), *this; }
  Filter& operator&=(const Filter& other) { return intersect(other), *this; }
  friend Filter operator|(const Filter& left, const Filter& right);
  friend Filter operator&(const Filter& left, const Filter& right);

  /// Whether the shapes and all bits are equal.
  friend bool operator==(const Filter& left, const Filter& right);

 private:
  struct Adopt {};
  Filter(Adopt /*unused*/, Storage storage) : storage_(std::move(storage)) {}

  // Returns whether they were all set before.
  template <Key T>
  bool set_bits(const T& key) {
    Line* lines = storage_.writable_lines().data();
    storage_.ledger().admit(kind_of(key));
    const auto test_and_add = cpu::test_and_add_one.load(std::memory_order_relaxed);
    return test_and_add(lines, shape(), spec::hash(key, shape().seed));
  }

  [[nodiscard]] uint64_t count_bits(const Options& options) const;

  void record_adds(uint64_t count, const Options& options) {
    storage_.ledger().record_adds(count, options.allow_overfill,
                                  [&] { return count_bits(options); });
  }

  Storage storage_;
};

}  // namespace bloomline
