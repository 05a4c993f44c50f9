// The scalar function bloomline_contains(filter, key...).
#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "bindings/duckdb/chunk_keys.h"
#include "bindings/duckdb/collation.h"
#include "bindings/duckdb/filters.h"
#include "bindings/duckdb/functions.h"
#include "bloomline/errors.h"

namespace bloomline::duckdb {
namespace {

constexpr const char* kName = "bloomline_contains";

// One of the function's two overloads: for a filter's path, or for a BLOB.
struct Overload {
  QueryFilters::Source source;
  std::shared_ptr<SharedFilters> shared;
};

// What one thread keeps between the chunks of one call.
struct State {
  QueryFilters filters;
  std::string default_collation;
  bool has_checked_collations = false;
  bool has_checked_labels = false;
};

// DuckDB calls this on each thread, each time that a query runs.
void start(duckdb_init_info info) {
  guarded(info, duckdb_scalar_function_init_set_error, [&] {
    const auto* overload = static_cast<Overload*>(duckdb_scalar_function_init_get_extra_info(info));
    duckdb_client_context handle = nullptr;
    duckdb_scalar_function_init_get_client_context(info, &handle);
    const auto context = own(handle, duckdb_destroy_client_context);
    auto* state = new State{{overload->source, overload->shared, context.get()},
                            default_collation(context.get())};
    duckdb_scalar_function_init_set_state(info, state, destroy<State>);
  });
}

void probe(const AnyFilter& any, const Keys& keys, Flags hits) {
  std::visit([&](const auto& filter) { filter.contains(keys, hits, kOneThread); }, any);
}

void probe_by_row(QueryFilters& filters, const Vector& sources, const ChunkKeys& keys,
                  duckdb_vector result) {
  auto* answers = static_cast<uint8_t*>(duckdb_vector_get_data(result));
  OwnedRows<QueryFilters::Entry> owned;
  for (uint32_t row = 0; row < sources.size(); ++row) {
    if (sources.is_null(row)) {
      // A null filter counts as empty. An outer join gives one for a group without rows, and so
      // does a correlated subquery in DuckDB 1.5. A null answer would make NOT drop the row.
      answers[row] = 0;
    } else {
      owned.emplace_back(&filters.find(sources.string(row)), row);
    }
  }
  std::vector<uint8_t> hits;
  keys.for_each_owner(std::move(owned), [&](auto& entry, const Keys& picked, auto rows) {
    hits.resize(rows.size());
    probe(filters.use(entry, sources.string(rows[0])), picked, hits);
    for (size_t i = 0; i < rows.size(); ++i) answers[rows[i]] = hits[i];
  });
}

void answer(duckdb_function_info info, duckdb_data_chunk chunk, duckdb_vector result) {
  guarded(info, duckdb_scalar_function_set_error, [&] {
    State& state = *static_cast<State*>(duckdb_scalar_function_get_state(info));
    if (!state.has_checked_collations) {
      TextTypes(chunk, 1).refuse_collations(state.default_collation);
    }
    state.has_checked_collations = true;
    QueryFilters& filters = state.filters;
    const Vector sources = Vector::argument(chunk, 0);
    const ChunkKeys keys(chunk, 1, state.has_checked_labels);
    if (!sources.is_constant()) return probe_by_row(filters, sources, keys, result);
    const std::string_view source = sources.string(0);
    probe(filters.use(filters.find(source), source), keys.all(),
          std::span(static_cast<bool*>(duckdb_vector_get_data(result)), sources.size()));
  });
}

Owned<duckdb_scalar_function> make_function(duckdb_type filter_type, const Overload& overload) {
  auto owned = own(duckdb_create_scalar_function(), duckdb_destroy_scalar_function);
  duckdb_scalar_function function = owned.get();
  const Type any = make_type(DUCKDB_TYPE_ANY);
  duckdb_scalar_function_set_name(function, kName);
  duckdb_scalar_function_add_parameter(function, make_type(filter_type).get());
  duckdb_scalar_function_add_parameter(function, any.get());
  duckdb_scalar_function_set_varargs(function, any.get());
  duckdb_scalar_function_set_return_type(function, make_type(DUCKDB_TYPE_BOOLEAN).get());
  // A null argument gives false, where DuckDB by itself would make the result a null.
  duckdb_scalar_function_set_special_handling(function);
  // Otherwise DuckDB would work out a constant key's answer when it prepares a statement, and keep
  // that after the file was replaced. It would also pass keys from rows that a WHERE has dropped.
  duckdb_scalar_function_set_volatile(function);
  duckdb_scalar_function_set_extra_info(function, new Overload(overload), destroy<Overload>);
  duckdb_scalar_function_set_init(function, start);
  duckdb_scalar_function_set_function(function, answer);
  return owned;
}

}  // namespace

void register_contains(duckdb_connection connection) {
  using enum QueryFilters::Source;
  const auto shared = std::make_shared<SharedFilters>();
  const auto set =
      own(duckdb_create_scalar_function_set(kName), duckdb_destroy_scalar_function_set);
  duckdb_add_scalar_function_to_set(set.get(),
                                    make_function(DUCKDB_TYPE_VARCHAR, {kPaths, shared}).get());
  duckdb_add_scalar_function_to_set(set.get(),
                                    make_function(DUCKDB_TYPE_BLOB, {kBlobs, shared}).get());
  if (duckdb_register_scalar_function_set(connection, set.get()) == DuckDBError) {
    throw Error(std::string("DuckDB refused to register ") + kName);
  }
}

}  // namespace bloomline::duckdb
