// Refuses text that DuckDB compares by a collation.
//
// Under COLLATE NOCASE, DuckDB's join matches 'Ann' with 'ann', and a filter would miss that row.
// The C API passes such text as it is, and has no call that reads a type's collation. But the type
// keeps it. So we make a table of that type in a scratch database, and read the table's SQL.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "bindings/duckdb/api.h"
#include "bindings/duckdb/vector.h"

namespace bloomline::duckdb {

/// The setting default_collation, which applies to text that has no collation of its own.
std::string default_collation(duckdb_client_context context);

/// The types of the text in a call's arguments from `first_argument` on. It outlives the chunk.
class TextTypes {
 public:
  TextTypes(duckdb_data_chunk chunk, size_t first_argument);

  /// Throws `KeyKindError` if DuckDB does not compare all of this text byte for byte. Each column
  /// takes most of a millisecond, so call it seldom.
  void refuse_collations(std::string_view default_collation) const;

 private:
  void add(Vector vector, size_t argument);

  std::vector<std::pair<size_t, Type>> types_;  // Each with the number of its argument.
};

}  // namespace bloomline::duckdb
