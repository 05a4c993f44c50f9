#include "examples/cache_guard/store.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include <cerrno>
#include <functional>
#include <random>
#include <stdexcept>
#include <utility>

#include "examples/sql.h"

namespace examples {
namespace {

// Keys share this many version counters. So a write also evicts one in this many of the other keys
// from the cache.
constexpr size_t kVersions = size_t{1} << 16;

// The lock is on a file of its own, since closing the database's file would drop SQLite's locks.
bloomline::File lock_out_other_stores(const std::filesystem::path& database) {
  const std::string name = std::filesystem::weakly_canonical(database).string() + "-store";
  bloomline::File lock = bloomline::File::open(name, O_RDWR | O_CREAT);
  if (flock(lock.descriptor(), LOCK_EX | LOCK_NB) == 0) return lock;
  if (errno != EWOULDBLOCK) throw bloomline::FileError("lock", name, errno);
  throw std::runtime_error(database.string() + " is in use by another store; close that one first");
}

uint64_t random_epoch() {
  std::random_device random;
  return std::uniform_int_distribution<uint64_t>()(random);
}

}  // namespace

Store::Store(std::filesystem::path path, uint16_t redis_port, Durability durability)
    : path_(std::move(path)),
      durability_(durability),
      store_lock_(lock_out_other_stores(path_)),
      process_lock_(connect()),
      redis_port_(redis_port),
      epoch_(random_epoch()),
      versions_(kVersions),
      guard_([this] {
        return filter_of(connect(), "SELECT key FROM rows", bloomline::kDefaultFpr);
      }) {}

SQLite::Database Store::connect() const {
  constexpr int kWaitMilliseconds = 60'000;
  // Such connections share the database with each other, and with no other process.
  constexpr const char* kForThisProcess = "unix-excl";
  SQLite::Database database(path_, SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE, kWaitMilliseconds,
                            kForThisProcess);
  database.exec(durability_ == Durability::kSynced ? "PRAGMA synchronous = FULL"
                                                   : "PRAGMA synchronous = NORMAL");
  // With a write-ahead log, readers and the writer do not wait for each other.
  database.exec(
      "PRAGMA journal_mode = WAL;"
      "CREATE TABLE IF NOT EXISTS rows (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID");
  return database;
}

std::atomic<uint64_t>& Store::version_of(const std::string& key) {
  return versions_[std::hash<std::string>()(key) % kVersions];
}

std::string Store::cache_key(const std::string& key) {
  return fmt::format("{:x}:{}:{}", epoch_, version_of(key).load(), key);
}

Session::Session(Store& store)
    : store_(store),
      cache_(store.redis_port_),
      database_(store.connect()),
      select_(database_, "SELECT value FROM rows WHERE key = ?"),
      upsert_(database_, "REPLACE INTO rows VALUES (?, ?)"),
      delete_(database_, "DELETE FROM rows WHERE key = ? RETURNING NULL") {}

std::optional<std::string> Session::get(const std::string& key) {
  if (!store_.guard_.may_exist(key)) return std::nullopt;
  return get_unguarded(key);
}

std::optional<std::string> Session::get_unguarded(const std::string& key) {
  // Take the key's version before reading its row. Then a row that is replaced meanwhile is cached
  // under the old version, which nobody asks for again.
  const std::string cache_key = store_.cache_key(key);
  std::optional<std::string> value = cache_.get(cache_key);
  if (value) return value;
  ++database_queries_;
  value = run(select_, key);
  if (value) cache_.set(cache_key, *value);
  return value;
}

void Session::put(const std::string& key, const std::string& value) {
  store_.guard_.insert(key, [&] { run(upsert_, key, value); });
  ++store_.version_of(key);
}

void Session::erase(const std::string& key) {
  store_.guard_.erase([&] { return run(delete_, key).has_value(); });
  ++store_.version_of(key);
}

}  // namespace examples
