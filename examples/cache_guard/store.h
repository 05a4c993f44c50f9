// A key-value service in three layers: the guard, then Redis, then SQLite.
#pragma once

#include <SQLiteCpp/SQLiteCpp.h>
#include <bloomline/file.h>

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "examples/cache_guard/cache.h"
#include "examples/cache_guard/guard.h"

namespace examples {

/// `kSynced` has each write on the disk when it returns. `kScratch` is faster, for rows that nobody
/// would miss: a power cut can undo the last writes.
enum class Durability : uint8_t { kSynced, kScratch };

/// What the serving threads share. While it is open, other processes and other stores are locked
/// out of its database, since the guard would reject the rows that they wrote.
class Store {
 public:
  /// Opens the database, or creates it. Throws if another store has it.
  Store(std::filesystem::path path, uint16_t redis_port,
        Durability durability = Durability::kSynced);

  [[nodiscard]] const Guard& guard() const { return guard_; }

 private:
  friend class Session;

  // A write raises its key's version, which is part of the key's name in Redis. So no old value is
  // ever read again: not if Redis was down for the write, nor if a slow reader stores it
  // afterwards.
  std::atomic<uint64_t>& version_of(const std::string& key);
  std::string cache_key(const std::string& key);

  [[nodiscard]] SQLite::Database connect() const;

  std::filesystem::path path_;
  Durability durability_;
  bloomline::File store_lock_;     // Keeps out other stores, even in this process.
  SQLite::Database process_lock_;  // Keeps out other processes, even between sessions.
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
