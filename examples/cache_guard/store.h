// A key-value service in three layers: the guard, then Redis, then SQLite.
#pragma once

#include <SQLiteCpp/SQLiteCpp.h>

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "examples/cache_guard/cache.h"
#include "examples/cache_guard/guard.h"

namespace examples {

/// What the serving threads share. It must be the only writer of its database.
class Store {
 public:
  /// Opens the database, or creates it.
  Store(std::filesystem::path path, uint16_t redis_port);

  [[nodiscard]] const Guard& guard() const { return guard_; }

 private:
  friend class Session;

  // A write raises its key's version, which is part of the key's name in Redis. So no old value is
  // ever read again: not if Redis was down for the write, nor if a slow reader stores it
  // afterwards.
  std::atomic<uint64_t>& version_of(const std::string& key);
  std::string cache_key(const std::string& key);

  std::filesystem::path path_;
  uint16_t redis_port_;
  uint64_t epoch_;  // Random, so that entries from an earlier run are not read either.
  std::vector<std::atomic<uint64_t>> versions_;
  Guard guard_;
};

/// One thread's connections to a store.
class Session {
 public:
  explicit Session(Store& store);

  std::optional<std::string> get(const std::string& key);
  /// The same without asking the guard, for comparison.
  std::optional<std::string> get_unguarded(const std::string& key);

  void put(const std::string& key, const std::string& value);
  void erase(const std::string& key);

  /// What `get` and `get_unguarded` have cost so far.
  [[nodiscard]] uint64_t redis_calls() const { return cache_.calls(); }
  [[nodiscard]] uint64_t database_queries() const { return database_queries_; }

 private:
  Store& store_;
  Cache cache_;
  SQLite::Database database_;
  SQLite::Statement select_, upsert_, delete_;
  uint64_t database_queries_ = 0;
};

}  // namespace examples
