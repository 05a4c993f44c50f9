#include "examples/blocklist/blocklist.h"

#include <fmt/format.h>
#include <sqlite3.h>

#include <optional>
#include <stdexcept>
#include <utility>

#include "examples/blocklist/host.h"
#include "examples/sql.h"

namespace examples {
namespace {

// Each false positive costs one database query. At this rate, those are few compared with the
// queries for hosts that really are listed.
constexpr double kFpr = 0.001;

// It is worth waiting long for a writer, which finishes even a long list. A reader may never close.
constexpr int kWaitForWriterMilliseconds = 60'000;
constexpr int kWaitForReaderMilliseconds = 2000;

// In this mode a connection keeps its locks: readers can share the file, but exclude a writer.
constexpr const char* kKeepLocks = "PRAGMA locking_mode = EXCLUSIVE";

SQLite::Database open_to_write(const std::filesystem::path& path) {
  SQLite::Database database(path, SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE,
                            kWaitForWriterMilliseconds);
  // Writers wait for each other here, before they start to keep their locks. Two writers that each
  // kept a read lock would deadlock.
  database.exec("BEGIN IMMEDIATE");
  database.exec(kKeepLocks);
  database.setBusyTimeout(kWaitForReaderMilliseconds);
  database.exec("CREATE TABLE IF NOT EXISTS hosts (name TEXT PRIMARY KEY) WITHOUT ROWID; COMMIT");
  return database;
}

SQLite::Database open_to_read(const std::filesystem::path& path) {
  SQLite::Database database(path, SQLite::OPEN_READONLY, kWaitForWriterMilliseconds);
  database.exec(kKeepLocks);
  if (!database.tableExists("hosts")) {
    throw std::invalid_argument(path.string() + " is not a blocklist: it has no table of hosts");
  }
  return database;
}

SQLite::Database open_database(const std::filesystem::path& path, Blocklist::Access access) {
  if (access == Blocklist::Access::kWrite) return open_to_write(path);
  try {
    return open_to_read(path);
  } catch (const SQLite::Exception& error) {
    if (error.getExtendedErrorCode() != SQLITE_READONLY_ROLLBACK) throw;
  }
  // A writer was killed. SQLite undoes its work on the first read by a connection that may write.
  SQLite::Database(path, SQLite::OPEN_READWRITE, kWaitForWriterMilliseconds)
      .exec("PRAGMA schema_version");
  return open_to_read(path);
}

bloomline::Filter build_filter(const SQLite::Database& database) {
  return filter_of(database, "SELECT name FROM hosts", kFpr);
}

}  // namespace

Blocklist::Blocklist(const std::filesystem::path& path, Access access)
    : database_(open_database(path, access)),
      select_(database_, "SELECT NULL FROM hosts WHERE name = ?"),
      filter_(build_filter(database_)) {}

size_t Blocklist::add(std::span<const std::string> urls) {
  std::vector<std::string> hosts;
  for (const std::string& url : urls) {
    std::optional<std::string> host = host_of(url);
    if (!host) throw std::invalid_argument(fmt::format("\"{:.80}\" is not a URL or a host", url));
    hosts.push_back(std::move(*host));
  }
  return add_hosts(hosts);
}

size_t Blocklist::add_hosts(std::span<const std::string> hosts) {
  SQLite::Transaction transaction(database_);
  SQLite::Statement insert(database_, "INSERT OR IGNORE INTO hosts VALUES (?) RETURNING NULL");
  size_t added = 0;
  for (const std::string& host : hosts) added += run(insert, host) ? 1 : 0;

  // Add to the filter before the commit, so that no failure can leave a listed host out of it.
  added_since_build_ += added;
  if (added_since_build_ <= filter_.capacity() / 2) {
    filter_.add(hosts);
  } else {
    filter_ = build_filter(database_);
    added_since_build_ = 0;
  }
  transaction.commit();
  return added;
}

Verdict Blocklist::check(std::string_view url) {
  const std::optional<std::string> host = host_of(url);
  return host ? check_host(*host) : Verdict::kInvalid;
}

std::vector<Verdict> Blocklist::check(std::span<const std::string> urls) {
  std::vector<std::string> hosts;
  hosts.reserve(urls.size());
  for (const std::string& url : urls) hosts.push_back(host_of(url).value_or(""));
  std::vector<Verdict> verdicts = check_hosts(hosts);
  for (size_t i = 0; i < hosts.size(); ++i) {
    if (hosts[i].empty()) verdicts[i] = Verdict::kInvalid;
  }
  return verdicts;
}

Verdict Blocklist::check_host(const std::string& host) {
  return filter_.contains(host) ? confirm(host) : Verdict::kAllowed;
}

std::vector<Verdict> Blocklist::check_hosts(std::span<const std::string> hosts) {
  std::vector<Verdict> verdicts(hosts.size(), Verdict::kAllowed);
  for (const uint64_t i : filter_.indices(hosts, {.threads = 1})) verdicts[i] = confirm(hosts[i]);
  return verdicts;
}

Verdict Blocklist::confirm(const std::string& host) {
  ++database_queries_;
  return run(select_, host) ? Verdict::kBlocked : Verdict::kAllowed;
}

}  // namespace examples
