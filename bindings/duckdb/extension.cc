// What DuckDB calls when it loads the extension.
#include "bindings/duckdb/functions.h"

DUCKDB_EXTENSION_ENTRYPOINT(duckdb_connection connection, duckdb_extension_info info,
                            duckdb_extension_access* access) {
  bool is_loaded = false;
  bloomline::duckdb::guarded(info, access->set_error, [&] {
    bloomline::duckdb::register_contains(connection);
    bloomline::duckdb::register_builds(connection);
    is_loaded = true;
  });
  return is_loaded;
}
