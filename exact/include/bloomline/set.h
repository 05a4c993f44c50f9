// An exact set of keys, which grows as it needs to. docs/exact.md has examples.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "bloomline/answers.h"
#include "bloomline/chunks.h"
#include "bloomline/key_type.h"
#include "bloomline/options.h"
#include "bloomline/values.h"

namespace bloomline {

namespace format {
class Reader;
}
namespace exact {
class Tables;
}

/// Used as a `Filter` is, but "yes" is always right too. It keeps a copy of each distinct key.
///
/// As with a standard container, any number of threads may read, or one may write. Calls that take
/// keys throw `KeyKindError` for keys that could silently miss (see key_type.h), `ArgumentError`
/// for keys that are only hashes, and `MemoryError`. A call that throws leaves the set as it was.
class Set {
 public:
  Set() : Set(KeyOptions{}) {}
  /// An empty set. Throws `ArgumentError` for a `key_type` that cannot be chosen.
  explicit Set(const KeyOptions& key_options) : Set(KeyType(key_options)) {}
  /// An empty set that takes the keys which one of this type would.
  explicit Set(const KeyType& key_type);

  static Set from_keys(const Chunks& keys, const KeyOptions& key_options = {},
                       const Options& options = {});

  Set(const Set& other);
  Set& operator=(const Set& other);
  /// A set that was moved from can only be assigned to or destroyed.
  Set(Set&& other) noexcept;
  Set& operator=(Set&& other) noexcept;
  ~Set();

  void add(const Chunks& keys, const Options& options = {});

  /// Adds the keys in order, flags each that was absent just before, and returns their number. A
  /// null is never added or flagged.
  size_t add_new(const Chunks& keys, Flags is_new, const Options& options = {});

  /// Flags the keys that are present, and returns their number.
  size_t contains(const Chunks& keys, Flags hits, const Options& options = {}) const;

  /// The same as a bitmap of `(keys.size() + 7) / 8` bytes, lowest bit first, padded with zeros.
  size_t contains_bitmap(const Chunks& keys, std::span<uint8_t> bitmap,
                         const Options& options = {}) const;

  /// The number of keys that are present.
  [[nodiscard]] size_t count(const Chunks& keys, const Options& options = {}) const;

  /// The positions of the keys that are present, ascending.
  [[nodiscard]] std::vector<uint64_t> indices(const Chunks& keys,
                                              const Options& options = {}) const;

  /// Adds one key, and tells whether it was absent.
  template <Key T>
  bool add(const T& key, const Options& options = {}) {
    const OneKey<T> one(key);
    const Value value = value_of(one);
    if (!takes_as_is(value, true)) [[unlikely]] {
      return add_as_batch(one, options);
    }
    return is_string(value.form) ? add_string(value.bytes) : add_word(value.form, value.word);
  }

  template <Key T>
  [[nodiscard]] bool contains(const T& key) const {
    const OneKey<T> one(key);
    const Value value = value_of(one);
    if (!takes_as_is(value, false)) [[unlikely]] {
      return contains_as_batch(one);
    }
    return is_string(value.form) ? has_string(value.bytes) : has_word(value.form, value.word);
  }

  /// Removes all keys, frees their memory and forgets their type. The `KeyOptions` stay.
  void clear();

  /// The number of distinct keys.
  [[nodiscard]] size_t size() const;
  [[nodiscard]] bool empty() const { return size() == 0; }
  /// The memory that the keys and their tables take.
  [[nodiscard]] size_t size_bytes() const;
  [[nodiscard]] const KeyType& key_type() const { return key_type_; }

  /// Replaces the file atomically: after any failure it is whole, old or new. Throws `FileError`.
  void save(const std::filesystem::path& path) const;
  [[nodiscard]] std::vector<std::byte> to_bytes() const;
  /// `to_bytes` into the caller's memory, whose size must be `saved_size()`.
  void write(std::span<std::byte> bytes) const;
  [[nodiscard]] uint64_t saved_size() const;

  /// These verify every byte. They throw `FileError`, or `FormatError` with the cause.
  static Set load(const std::filesystem::path& path, const Options& options = {});
  static Set from_bytes(std::span<const std::byte> bytes, const Options& options = {});

  /// Whether both have the same text options and the same keys, in columns of the same families.
  friend bool operator==(const Set& left, const Set& right);

 private:
  template <Number T>
  static Value value_of(T number) {
    return Value::number(number);
  }
  static Value value_of(std::string_view bytes) { return Value::string(Form::kBytes, bytes); }

  // Whether one key is neither refused nor converted, nor changes the key type by being added.
  [[nodiscard]] bool takes_as_is(const Value& value, bool is_added) const {
    if (key_type_.columns().size() != 1) return false;
    const ColumnType held = key_type_.columns()[0];
    if (is_string(value.form)) return held.family == Family::kBytes && !key_type_.text().any();
    const int unwelcome = is_added ? ~held.traits : opposites_of(held.traits);
    return held.family == Family::kNumbers && (value.traits & unwelcome) == 0;
  }

  // For any other key. These are not inlined, so that the usual key does not pay for their set-up.
  template <class T>
  [[gnu::noinline]] bool add_as_batch(T key, const Options& options) {
    uint8_t is_new = 0;
    add(Keys::one(key), {Answers::Form::kFlags, &is_new}, options);
    return is_new != 0;
  }

  template <class T>
  [[nodiscard, gnu::noinline]] bool contains_as_batch(T key) const {
    return query(Keys::one(key), {}, {}) > 0;
  }

  bool add_word(Form form, uint64_t word);
  bool add_string(std::string_view key);
  [[nodiscard]] bool has_word(Form form, uint64_t word) const;
  [[nodiscard]] bool has_string(std::string_view key) const;
  size_t add(const Chunks& keys, Answers answers, const Options& options);
  [[nodiscard]] size_t query(const Chunks& keys, Answers answers, const Options& options) const;
  static Set read(format::Reader file, const Options& options);

  KeyType key_type_;
  std::unique_ptr<exact::Tables> tables_;
};

}  // namespace bloomline
