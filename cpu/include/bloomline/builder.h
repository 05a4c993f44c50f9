// Building a filter from keys that arrive in pieces, with their number unknown.
#pragma once

#include <cstdint>
#include <vector>

#include "bloomline/filter.h"
#include "bloomline/keys.h"
#include "bloomline/memory.h"

namespace bloomline {

/// Keeps the hash of each key, 8 bytes, until `build` knows how large the filter must be.
class Builder {
 public:
  /// Throws `ArgumentError` for an error rate out of range.
  explicit Builder(double fpr = kDefaultFpr, uint64_t seed = 0, const KeyOptions& key_options = {});

  /// Throws `KeyKindError` as `Filter::add` does.
  void add(const Keys& keys, const Options& options = {});

  /// The number of keys so far, with repeats and without nulls.
  [[nodiscard]] uint64_t size() const { return size_; }

  [[nodiscard]] const KeyType& key_type() const { return key_type_; }

  /// A filter that holds the keys, with a capacity of `size()`.
  [[nodiscard]] Filter build(const Options& options = {}) const;

 private:
  struct Block {
    Memory memory;
    size_t used = 0;
  };

  double fpr_;
  uint64_t seed_;
  KeyType key_type_;
  uint64_t size_ = 0;
  std::vector<Block> blocks_;
};

}  // namespace bloomline
