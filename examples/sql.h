// What both examples ask of SQLite.
#pragma once

#include <SQLiteCpp/SQLiteCpp.h>
#include <bloomline/bloomline.h>

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace examples {

/// Runs a prepared statement with bound arguments. Returns its first value, if it has a row.
template <std::same_as<std::string>... Text>
std::optional<std::string> run(SQLite::Statement& statement, const Text&... arguments) {
  statement.tryReset();  // The last run may have ended in an exception.
  int index = 0;
  (statement.bindNoCopy(++index, arguments), ...);
  std::optional<std::string> value;
  if (statement.executeStep()) value = statement.getColumn(0).getString();
  statement.reset();
  return value;
}

/// A filter of the keys that `query` selects. At least half of its capacity is free.
inline bloomline::Filter filter_of(const SQLite::Database& database, const char* query,
                                   double fpr) {
  constexpr uint64_t kSeed = 0;
  constexpr size_t kLeastCapacity = 1024;  // Spares a young table many small rebuilds.

  // Keeping the hashes gives the number of keys from the same snapshot as the keys.
  std::vector<uint64_t> hashes;
  for (SQLite::Statement rows(database, query); rows.executeStep();) {
    hashes.push_back(bloomline::spec::hash(rows.getColumn(0).getString(), kSeed));
  }
  bloomline::Filter filter(
      {.capacity = std::max(2 * hashes.size(), kLeastCapacity), .fpr = fpr, .seed = kSeed});
  filter.add(bloomline::Keys::hashed(hashes, kSeed, bloomline::KeyKind::kBytes));
  return filter;
}

}  // namespace examples
