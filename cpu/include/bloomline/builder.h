// Building a filter from keys that arrive in pieces, with their number unknown.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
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
  Builder(Builder&&) = default;
  Builder& operator=(Builder&&) = default;

  /// Throws `KeyKindError` as `Filter::add` does.
  void add(const Keys& keys, const Options& options = {});

  /// Adds one key by its hash, which a `BatchHasher` made with this builder's seed, for a batch
  /// whose `type()` equals `key_type()`. It lets a caller spread one batch over many builders.
  void add_hash(uint64_t hash) {
    room_for(1)[0] = hash;
    keep(1);
  }

  /// Adds the keys of another builder, which stays as it is. Large blocks of hashes are shared, not
  /// copied. Throws `KeyKindError` as `add` does, and `ArgumentError` if the seeds differ.
  void merge(const Builder& other);

  /// Frees the keys. Their type stays.
  void clear();

  /// The number of keys so far, with repeats and without nulls.
  [[nodiscard]] uint64_t size() const { return size_; }

  [[nodiscard]] const KeyType& key_type() const { return key_type_; }

  /// A filter that holds the keys, with a capacity of `size()`.
  [[nodiscard]] Filter build(const Options& options = {}) const;

  /// Adds the keys to a filter with this builder's seed. Throws as `Filter::add` does.
  void add_to(Filter& filter, const Options& options = {}) const;

 private:
  struct Block {
    std::shared_ptr<const Memory> memory;
    std::span<uint64_t> hashes;
  };

  std::span<uint64_t> room_for(size_t count) {
    if (count > free_.size()) [[unlikely]] {
      add_block(count);
    }
    return free_.first(count);
  }

  // Records that `count` hashes were written to `room_for(count)`.
  void keep(size_t count) {
    free_ = free_.subspan(count);
    size_ += count;
  }

  void add_block(size_t least_count);
  [[nodiscard]] Block open_block() const;
  void for_each_block(const auto& visit) const;

  double fpr_;
  uint64_t seed_;
  KeyType key_type_;
  uint64_t size_ = 0;
  std::vector<Block> closed_blocks_;
  std::shared_ptr<const Memory> open_memory_;  // The block being filled. `free_` is its unused end.
  std::span<uint64_t> free_;
};

}  // namespace bloomline
