// The filters that a query names, each verified once and shared by the query's threads.
//
// A saved filter's header ends in the checksum of all the rest, so the header and the size identify
// its content. Nothing else is remembered: each query opens a path anew. That is why it sees a
// replaced file, and obeys the settings of the moment, even if it is a prepared statement.
#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "bindings/duckdb/api.h"
#include "bloomline/growing_filter.h"

namespace bloomline::duckdb {

/// The filters that any thread of a database is using, by content. It keeps none of them alive.
class SharedFilters {
 public:
  /// The filter with this identity. If no thread has it, one calls `load` and the others wait.
  std::shared_ptr<const AnyFilter> get(const std::string& identity,
                                       const std::function<AnyFilter()>& load);

 private:
  struct Slot {
    std::mutex loading;
    std::optional<AnyFilter> filter;
  };

  std::shared_ptr<Slot> slot_for(const std::string& identity);

  std::mutex mutex_;
  std::unordered_map<std::string, std::weak_ptr<Slot>> slots_;
  size_t size_after_sweep_ = 0;
};

/// The filters of one thread, for one call in one run of a query.
class QueryFilters {
 public:
  /// The filter of one path, or of one BLOB's content. It is loaded on first use.
  struct Entry {
    std::shared_ptr<const AnyFilter> filter;
    size_t bytes = 0;
    size_t uses = 0;
  };

  enum class Source { kPaths, kBlobs };

  QueryFilters(Source source, std::shared_ptr<SharedFilters> shared, duckdb_client_context context);

  /// The entry for a value of the filter argument. This reads no filter.
  Entry& find(std::string_view argument);

  /// The entry's filter, which is good until the next call. Call it once for each chunk that needs
  /// the filter. Throws `Error` for a file that cannot be read, or for bytes that are not a filter.
  const AnyFilter& use(Entry& entry, std::string_view argument);

 private:
  void load(Entry& entry, std::string_view argument);
  void drop_oldest_used_once();

  Source source_;
  std::shared_ptr<SharedFilters> shared_;
  Owned<duckdb_file_system> file_system_;
  std::unordered_map<std::string, Entry> entries_;
  std::string name_;  // Kept only so that `find` need not allocate.
  std::deque<Entry*> used_once_;
  size_t used_once_bytes_ = 0;
};

}  // namespace bloomline::duckdb
