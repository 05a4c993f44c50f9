// The filter that an aggregate is building for one group of rows.
#pragma once

#include <cstdint>
#include <memory>

#include "bindings/duckdb/settings.h"
#include "bloomline/builder.h"

namespace bloomline::duckdb {

/// Keeps the hashes of its keys until `build`. If the settings give a capacity, it moves the hashes
/// into a filter whenever they take more memory than the filter does. So a small group stays small,
/// and a large one takes bounded memory.
class Group {
 public:
  /// Throws `ArgumentError` for settings that no filter can have.
  explicit Group(const Settings& settings);

  [[nodiscard]] const Settings& settings() const { return settings_; }
  [[nodiscard]] const KeyType& key_type() const { return builder_.key_type(); }

  void add(const Keys& keys);

  /// As `Builder::add_hash`.
  void add_hash(uint64_t hash) {
    builder_.add_hash(hash);
    limit_memory();
  }

  /// Adds the keys of a group with equal settings. It stays unchanged, as a window may reuse it.
  void merge(const Group& other);

  /// The filter of the keys so far. Throws `OverfillError` if they are too many for the capacity.
  [[nodiscard]] Filter build() const;

 private:
  void limit_memory() {
    if (builder_.size() > most_hashes_) [[unlikely]] {
      move_hashes_to_filter();
    }
  }
  void move_hashes_to_filter();
  [[nodiscard]] Parameters parameters() const;
  [[nodiscard]] Filter empty_filter() const { return Filter::like(parameters(), key_type()); }

  Builder builder_;
  uint64_t most_hashes_ = UINT64_MAX;
  Settings settings_;
  std::unique_ptr<Filter> filter_;  // The keys that are no longer in the builder, if there are any.
};

}  // namespace bloomline::duckdb
