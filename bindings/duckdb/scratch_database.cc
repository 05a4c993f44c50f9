#include "bindings/duckdb/scratch_database.h"

#include <string_view>

#include "bloomline/errors.h"

namespace bloomline::duckdb {
namespace {

void check(duckdb_state state) {
  if (state == DuckDBError) throw Error("Bloomline cannot open a database in memory");
}

}  // namespace

bool is_duckdb_1() { return std::string_view(duckdb_library_version()).starts_with("v1."); }

ScratchDatabase::ScratchDatabase() {
  duckdb_config handle = nullptr;
  check(duckdb_create_config(&handle));
  const auto config = own(handle, duckdb_destroy_config);
  check(duckdb_set_config(config.get(), "threads", "1"));
  if (!is_duckdb_1()) check(duckdb_set_config(config.get(), "async_threads", "0"));
  check(duckdb_set_config(config.get(), "enable_external_access", "false"));
  check(duckdb_set_config(config.get(), "autoload_known_extensions", "false"));
  duckdb_database database = nullptr;
  check(duckdb_open_ext(nullptr, &database, config.get(), nullptr));
  database_ = own(database, duckdb_close);
}

Owned<duckdb_connection> ScratchDatabase::connect() const {
  duckdb_connection connection = nullptr;
  check(duckdb_connect(database_.get(), &connection));
  return own(connection, duckdb_disconnect);
}

}  // namespace bloomline::duckdb
