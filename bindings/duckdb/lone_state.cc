#include "bindings/duckdb/lone_state.h"

#include <unwind.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "bindings/duckdb/api.h"
#include "bindings/duckdb/scratch_database.h"
#include "bloomline/errors.h"

namespace bloomline::duckdb {
namespace {

// DuckDB calls our update through an adapter for the C API, and `return_address` lies in that.
// Returns the address of the function that called the adapter, or 0 if the stack cannot be read.
uintptr_t caller_of_adapter(const void* return_address) {
  struct Search {
    uintptr_t adapter;
    bool is_next = false;
    uintptr_t caller = 0;
  } search{reinterpret_cast<uintptr_t>(return_address)};
  const auto visit = [](_Unwind_Context* frame, void* data) {
    auto& [adapter, is_next, caller] = *static_cast<Search*>(data);
    if (is_next) caller = _Unwind_GetRegionStart(frame);
    is_next = _Unwind_GetIP(frame) == adapter;
    return caller != 0 ? _URC_END_OF_STACK : _URC_NO_REASON;
  };
  _Unwind_Backtrace(visit, &search);
  return search.caller;
}

void note_caller(duckdb_function_info info, duckdb_data_chunk /*chunk*/,
                 duckdb_aggregate_state* /*states*/) {
  *static_cast<uintptr_t*>(duckdb_aggregate_function_get_extra_info(info)) =
      caller_of_adapter(__builtin_return_address(0));
}

// Registers the aggregate `trace`, whose update writes down its caller and does nothing else.
void register_trace(duckdb_connection connection, uintptr_t& caller) {
  const auto trace = own(duckdb_create_aggregate_function(), duckdb_destroy_aggregate_function);
  const Type type = make_type(DUCKDB_TYPE_BIGINT);
  const auto nothing = [](auto... /*arguments*/) {};
  duckdb_aggregate_function_set_name(trace.get(), "trace");
  duckdb_aggregate_function_add_parameter(trace.get(), type.get());
  duckdb_aggregate_function_set_return_type(trace.get(), type.get());
  duckdb_aggregate_function_set_extra_info(trace.get(), &caller, nullptr);
  duckdb_aggregate_function_set_functions(
      trace.get(), [](duckdb_function_info /*info*/) -> idx_t { return 8; }, nothing, note_caller,
      nothing, nothing);
  duckdb_register_aggregate_function(connection, trace.get());
}

void require(bool holds) {
  if (!holds) throw Error("Bloomline cannot run safely in this DuckDB; upgrade to DuckDB 2.0");
}

std::vector<uintptr_t> trace_callers() {
  const ScratchDatabase database;
  const auto connection = database.connect();
  // This optimizer would turn the window below into a GROUP BY, which has another caller.
  require(duckdb_query(connection.get(), "SET disabled_optimizers = 'window_self_join'", nullptr) ==
          DuckDBSuccess);

  uintptr_t caller = 0;
  register_trace(connection.get(), caller);
  const auto caller_in = [&](const std::string& call) {
    caller = 0;
    const std::string query = "SELECT " + call + " FROM range(2) t(n)";
    require(duckdb_query(connection.get(), query.c_str(), nullptr) == DuckDBSuccess && caller != 0);
    return caller;
  };
  std::vector callers{caller_in("trace(n) OVER ()"), caller_in("trace(n ORDER BY -n)")};
  // These queries do pass a state for each row. Make sure that their callers differ from the two
  // above, or all their keys would go to the first row's state.
  for (const char* call :
       {"trace(n)", "trace(n) OVER (ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING)",
        "trace(n ORDER BY -n) OVER (ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING)"}) {
    require(std::ranges::count(callers, caller_in(call)) == 0);
  }
  return callers;
}

const std::vector<uintptr_t>& lone_state_callers() {
  static const std::vector callers = is_duckdb_1() ? trace_callers() : std::vector<uintptr_t>();
  return callers;
}

}  // namespace

void find_lone_state_callers() { lone_state_callers(); }

bool has_one_state_for_all_rows(const void* return_address) {
  const std::vector<uintptr_t>& callers = lone_state_callers();
  return !callers.empty() && std::ranges::count(callers, caller_of_adapter(return_address)) > 0;
}

}  // namespace bloomline::duckdb
