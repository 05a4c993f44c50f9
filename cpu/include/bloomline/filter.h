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
// Not for users: the functions that add and test one key, for the SIMD target in use. They are
// declared here so that the inline code below reaches them in one call.
extern std::atomic<bool (*)(Line*, const Shape&, uint64_t)> test_and_add_one;
extern std::atomic<bool (*)(const Line*, const Shape&, uint64_t)> contains_one;
}  // namespace cpu

/// A set of keys that can be asked "may this key be in you?". "No" is always right; "yes" is wrong
/// for about `fpr` of the absent keys.
///
/// As with a standard container, any number of threads may read, or one may write. Calls that take
/// keys throw `KeyKindError` for keys that could silently miss (see key_type.h). Calls that add
/// throw `OverfillError` after they have finished, if the filter is then overfilled.
class Filter {
 public:
  /// An empty filter. Throws as `choose_parameters` does, or `MemoryError`.
  explicit Filter(const Sizing& sizing, const KeyOptions& key_options = {})
      : storage_(Ledger(choose_parameters(sizing), KeyType(key_options))) {}
  /// Takes over bits that were set elsewhere, such as on a GPU.
  static Filter from_storage(Storage storage) { return {Adopt{}, std::move(storage)}; }

  /// An empty filter with the shape, capacity, error rate and key options of another, so that the
  /// two can merge.
  static Filter like(const Filter& other) {
    return like(other.parameters(), other.key_type().emptied());
  }
  static Filter like(const Parameters& parameters, const KeyType& key_type = {}) {
    return from_storage(Storage(Ledger(parameters, key_type)));
  }

  /// A filter that holds these keys, with their number as its capacity.
  static Filter from_keys(const Keys& keys, double fpr = kDefaultFpr, const Options& options = {}) {
    return from_keys(keys, KeyOptions{}, fpr, options);
  }
  static Filter from_keys(const Keys& keys, const KeyOptions& key_options, double fpr = kDefaultFpr,
                          const Options& options = {});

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
    if (!storage_.ledger().adds_as_is(kind_of(key))) [[unlikely]] {
      return add_as_batch(OneKey<T>(key), options);
    }
    const bool was_present = set_bits(key);
    record_adds(1, options);
    return !was_present;
  }

  template <Key T>
  [[nodiscard]] bool contains(const T& key) const {
    if (!storage_.ledger().queries_as_is(kind_of(key))) [[unlikely]] {
      return contains_as_batch(OneKey<T>(key));
    }
    return test_bits(key);
  }

  /// Union: afterwards this is the filter that the keys of both would have made.
  /// Throws `ArgumentError`, naming the difference, unless the shapes are equal.
  void unite(const Filter& other, const Options& options = {});

  /// Intersection: every key that both filters hold stays. Some other bits stay too. So the error
  /// rate is at least that of a filter of the common keys, and at most the lower rate of the two.
  void intersect(const Filter& other, const Options& options = {});

  /// Counts the filter's bits, and throws `OverfillError` if it is overfilled. Use it after
  /// `from_storage`, or after adds with `allow_overfill`.
  void check_fill(const Options& options = {});

  /// Removes all keys, and forgets their type. The text options stay, and so does the choice of
  /// UUIDs or hex for a column.
  void clear();

  [[nodiscard]] const Parameters& parameters() const { return storage_.ledger().parameters(); }
  [[nodiscard]] const Shape& shape() const { return parameters().shape; }
  [[nodiscard]] uint64_t capacity() const { return parameters().capacity; }
  /// The error rate asked for. `fill().fpr` is the current one.
  [[nodiscard]] double fpr() const { return parameters().fpr; }
  [[nodiscard]] KeyKind key_kind() const { return storage_.ledger().kind(); }
  [[nodiscard]] const KeyType& key_type() const { return storage_.ledger().key_type(); }
  [[nodiscard]] size_t size_bytes() const { return lines().size_bytes(); }
  [[nodiscard]] std::span<const Line> lines() const { return storage_.lines(); }
  [[nodiscard]] const Storage& storage() const { return storage_; }

  /// Estimates the number of distinct keys and the current error rate. Reads the whole filter.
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
  friend struct FilterAccess;  // For inline_filter.h.

  struct Adopt {};
  Filter(Adopt /*unused*/, Storage storage) : storage_(std::move(storage)) {}

  // Both return whether all of the key's bits were set.
  template <Key T>
  bool set_bits(const T& key) {
    const auto test_and_add = cpu::test_and_add_one.load(std::memory_order_relaxed);
    return test_and_add(storage_.writable_lines().data(), shape(), spec::hash(key, shape().seed));
  }

  template <Key T>
  [[nodiscard]] bool test_bits(const T& key) const {
    const auto test = cpu::contains_one.load(std::memory_order_relaxed);
    return test(lines().data(), shape(), spec::hash(key, shape().seed));
  }

  // For one key that is converted or refused, or that changes the key type. These are not inlined,
  // so that the usual key does not pay for their set-up.
  template <class T>
  [[gnu::noinline]] bool add_as_batch(T key, const Options& options) {
    bool is_new = false;
    return add_new(Keys::one(key), std::span(&is_new, 1), options) > 0;
  }

  template <class T>
  [[nodiscard, gnu::noinline]] bool contains_as_batch(T key) const {
    return count(Keys::one(key)) > 0;
  }

  [[nodiscard]] uint64_t count_bits(const Options& options) const;

  void record_adds(uint64_t count, const Options& options) {
    storage_.ledger().record_adds(count, options.allow_overfill,
                                  [&] { return count_bits(options); });
  }

  Storage storage_;
};

}  // namespace bloomline
