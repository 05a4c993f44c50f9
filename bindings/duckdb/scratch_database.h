// A database of our own, in memory, for questions about DuckDB that its C API does not answer.
#pragma once

#include "bindings/duckdb/api.h"

namespace bloomline::duckdb {

/// Whether the DuckDB that loaded us is of release 1.x.
bool is_duckdb_1();

/// It starts no thread, and reaches neither files nor the network. Any thread may connect.
class ScratchDatabase {
 public:
  /// Throws `Error` if DuckDB fails, as `connect` does.
  ScratchDatabase();

  [[nodiscard]] Owned<duckdb_connection> connect() const;

 private:
  Owned<duckdb_database> database_;
};

}  // namespace bloomline::duckdb
