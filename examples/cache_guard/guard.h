// A filter of a table's keys, kept up to date while rows are inserted and deleted.
#pragma once

#include <bloomline/bloomline.h>

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include "examples/cache_guard/fair_mutex.h"

namespace examples {

/// Never rejects a key of the table, provided that every insert goes through it. A thread of its
/// own replaces the filter when that is full or has too many deleted keys. All calls are
/// thread-safe.
class Guard {
 public:
  /// Makes a filter of the keys that were committed before the call, with half its capacity free.
  using Build = std::function<bloomline::Filter()>;

  explicit Guard(Build build);

  [[nodiscard]] bool may_exist(const std::string& key) const;

  /// Adds the key to the filter, then calls `commit`, which writes its row.
  void insert(const std::string& key, const std::function<void()>& commit);
  /// Calls `commit`, which deletes a row and tells whether there was one.
  void erase(const std::function<bool()>& commit);

  /// The number of times that the filter has been replaced.
  [[nodiscard]] uint64_t rebuilds() const;

 private:
  [[nodiscard]] bool needs_rebuild() const;
  void keep_fresh(const std::stop_token& stop);

  Build build_;

  // These members change only under both mutexes, so holding either one is enough to read them.
  mutable FairMutex filter_mutex_;
  bloomline::Filter filter_;
  uint64_t rebuilds_ = 0;

  // Held from a key's add to its commit, so a rebuild cannot start between the two: each key is
  // either in the table when the rebuild starts, or in the journal when it ends.
  std::mutex write_mutex_;
  std::optional<std::vector<std::string>> journal_;
  uint64_t inserted_ = 0;  // Since the last rebuild started.
  uint64_t erased_ = 0;

  std::condition_variable_any rebuild_due_;
  std::jthread rebuilder_;  // Last, so that it stops before the rest goes away.
};

}  // namespace examples
