// The SQL functions. docs/duckdb.md describes them.
#pragma once

#include "bindings/duckdb/api.h"

namespace bloomline::duckdb {

// These throw `Error` if DuckDB refuses a function.
void register_contains(duckdb_connection connection);
void register_builds(duckdb_connection connection);

}  // namespace bloomline::duckdb
