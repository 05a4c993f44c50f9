// A way around a fault of DuckDB 1.5, which DuckDB 2.0 no longer has (DuckDB's issue 21537).
//
// An aggregate's update is promised an array with a state for each row. But two functions of DuckDB
// 1.5 pass an array of one state, which all the rows share: the one that runs `f(x) OVER ()`, and
// the one that runs `f(x ORDER BY y)`. To read on past that state crashes the process, or puts keys
// into another group's filter. Neither the arguments nor the API tell such a call from the others;
// only the caller does. So we run both queries in a scratch database, note which functions call
// the update, and look for those on the stack from then on.
#pragma once

namespace bloomline::duckdb {

/// Call before any aggregate is registered. Throws `Error` if the two functions cannot be found.
void find_lone_state_callers();

/// Whether the update that is now running was given one state for all its rows. Pass the update's
/// own `__builtin_return_address(0)`.
bool has_one_state_for_all_rows(const void* return_address);

}  // namespace bloomline::duckdb
