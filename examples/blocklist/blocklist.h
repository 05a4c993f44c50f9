// A list of blocked hosts: SQLite holds it, and a filter answers for the hosts that are not on it.
#pragma once

#include <SQLiteCpp/SQLiteCpp.h>
#include <bloomline/bloomline.h>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace examples {

/// `kInvalid` is for text with no valid host. A caller should not let it pass.
enum class Verdict : uint8_t { kAllowed, kBlocked, kInvalid };

/// For one thread at a time. While it is open nobody else can write to the database, since the
/// filter would miss what they added.
class Blocklist {
 public:
  /// `kWrite` has the database to itself, and waits up to a minute for another writer to close. It
  /// creates the database if need be. `kRead` writes only to undo what a killed writer left.
  enum class Access : uint8_t { kRead, kWrite };

  explicit Blocklist(const std::filesystem::path& path, Access access = Access::kWrite);

  /// Lists the hosts of these URLs, and returns how many were new. If one has no valid host, it
  /// throws `std::invalid_argument` and lists none.
  size_t add(std::span<const std::string> urls);
  bool add(const std::string& url) { return add(std::span(&url, 1)) == 1; }

  [[nodiscard]] Verdict check(std::string_view url);
  [[nodiscard]] std::vector<Verdict> check(std::span<const std::string> urls);

  /// The same without the parsing, for hosts that are spelled as `host_of` spells them.
  size_t add_hosts(std::span<const std::string> hosts);
  [[nodiscard]] Verdict check_host(const std::string& host);
  [[nodiscard]] std::vector<Verdict> check_hosts(std::span<const std::string> hosts);

  [[nodiscard]] const bloomline::Filter& filter() const { return filter_; }
  /// The number of lookups that the filter could not answer alone.
  [[nodiscard]] uint64_t database_queries() const { return database_queries_; }

 private:
  Verdict confirm(const std::string& host);

  SQLite::Database database_;
  SQLite::Statement select_;
  bloomline::Filter filter_;
  size_t added_since_build_ = 0;
  uint64_t database_queries_ = 0;
};

}  // namespace examples
