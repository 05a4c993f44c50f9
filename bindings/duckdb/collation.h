// Refuses text that DuckDB compares by a collation.
//
// Under COLLATE NOCASE, DuckDB's join matches 'Ann' with 'ann', and a filter would miss that row.
// The C API passes such text as it is, and has no call that reads a type's collation. But the type
// keeps it. So we make a table of that type in a scratch database, and read the table's SQL.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "bindings/duckdb/api.h"

namespace bloomline::duckdb {

/// The setting default_collation, which applies to text that has no collation of its own.
std::string default_collation(duckdb_client_context context);

/// Throws `KeyKindError` if an argument from `first_argument` on has text that DuckDB does not
/// compare byte for byte. Each column of text takes most of a millisecond, so check only one chunk.
void refuse_collations(duckdb_data_chunk chunk, size_t first_argument,
                       std::string_view default_collation);

}  // namespace bloomline::duckdb
