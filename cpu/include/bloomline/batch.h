// The first step of every call that takes keys, on any backend, exact or not:
//
//   Keys  ->  Batch: checked against the key type, and read as values  ->  BatchHasher: hashes
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "bloomline/key_type.h"
#include "bloomline/keys.h"
#include "bloomline/values.h"

namespace bloomline {

/// A batch of keys, checked against the key type of a filter or a set. It points to the keys, which
/// must outlive it.
class Batch {
 public:
  enum class Use {
    kAdd,    ///< `type()` has every trait of the values.
    kQuery,  ///< Only traits that would be refused are looked for, so `type()` may lack others.
  };

  /// Throws `KeyKindError` for keys that could silently miss those of type `held`, and
  /// `ArgumentError` for a malformed UUID or hex key. No later call refuses anything. Where values
  /// must be read to tell, it uses up to `thread_limit` threads (0 for all).
  Batch(const Keys& keys, const KeyType& held, Use use, unsigned thread_limit = 1);
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;

  /// The type of a filter or a set that holds both its own keys and these.
  [[nodiscard]] const KeyType& type() const { return type_; }

  /// The keys, ready to be asked which of them are null. A column of only NaN that has met another
  /// family, such as text, has become `Keys::nulls`. If all keys are null, the number of columns
  /// may differ from that of `type()`.
  [[nodiscard]] const Keys& keys() const { return keys_; }
  [[nodiscard]] size_t size() const { return keys_.size(); }
  [[nodiscard]] std::span<const Keys> columns() const { return keys_.columns(); }

  /// Whether `read` changes a column's strings. If not, its arrays can be read directly.
  [[nodiscard]] bool converts(size_t column) const;

  /// Reads up to `Values::kMost` rows of a column, with text folded, trimmed and parsed as the type
  /// says. Not for keys that `lacks_values()`.
  void read(size_t column, Rows rows, Values& values) const;

 private:
  friend class BatchHasher;

  void convert(size_t column, Values& values) const;
  void replace_by_nulls(size_t column);

  Keys keys_;
  std::vector<Keys> replaced_columns_;
  KeyType type_;
};

/// Hashes a batch as docs/spec.md says. It is a view of the batch.
class BatchHasher final : private KeySource {
 public:
  /// Throws `ArgumentError` if the batch is hashes that were made with another seed.
  BatchHasher(const Batch& batch, uint64_t seed);
  BatchHasher(const BatchHasher&) = delete;
  BatchHasher& operator=(const BatchHasher&) = delete;

  /// Fills `hashes` with those of the keys from number `first` on. A null's hash is unspecified.
  void hash(size_t first, std::span<uint64_t> hashes) const;

  /// The batch in a form that a backend can hash with no further check. That is the batch itself if
  /// it is one array of numbers, strings, times or hashes, and else a `KeySource`.
  [[nodiscard]] const Keys& keys() const { return keys_; }

 private:
  [[nodiscard]] KeyKind kind() const override { return batch_.type().kind(); }
  void hash(size_t first, uint64_t seed, std::span<uint64_t> hashes) const override;
  void hash_column(size_t column, size_t first, std::span<uint64_t> hashes) const;
  void hash_dictionary_once(size_t column);

  const Batch& batch_;
  uint64_t seed_;
  Keys keys_;
  std::vector<uint64_t> validity_;
  // For each dictionary column with no more values than rows, the hashes of those values.
  std::vector<std::vector<uint64_t>> dictionary_hashes_;
};

/// Fills `hashes` with the hash of each value. That of a null is unspecified.
void hash_values(const Values& values, uint64_t seed, std::span<uint64_t> hashes);

/// Sets each of `hashes` to `spec::chain` of itself and the hash of the key's next part.
void chain_hashes(std::span<uint64_t> hashes, const uint64_t* part_hashes);

}  // namespace bloomline
