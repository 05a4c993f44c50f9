#include "bindings/duckdb/collation.h"

#include <algorithm>
#include <memory>

#include "bindings/duckdb/scratch_database.h"
#include "bloomline/errors.h"
#include "bloomline/message.h"

namespace bloomline::duckdb {
namespace {

// Runs a statement with at most one parameter. Returns its first value, if that is text.
std::string run(duckdb_connection connection, const char* sql, duckdb_value parameter = nullptr) {
  duckdb_prepared_statement handle = nullptr;
  duckdb_prepare(connection, sql, &handle);
  const auto statement = own(handle, duckdb_destroy_prepare);
  if (parameter != nullptr) duckdb_bind_value(statement.get(), 1, parameter);
  duckdb_result result{};
  const std::unique_ptr<duckdb_result, void (*)(duckdb_result*)> owner(&result,
                                                                       duckdb_destroy_result);
  duckdb_execute_prepared(statement.get(), &result);
  const auto rows = own(duckdb_fetch_chunk(result), duckdb_destroy_data_chunk);
  if (!rows) {
    const char* reason = duckdb_result_error(&result);
    throw KeyKindError(message(
        "cannot tell the collation of a text key; pass encode(key) to compare bytes. DuckDB says: ",
        reason != nullptr ? reason : "nothing"));
  }
  const Vector first = Vector::argument(rows.get(), 0);
  return std::string(first.id() == DUCKDB_TYPE_VARCHAR ? first.string(0) : "");
}

// The collation of a VARCHAR type, which is empty if it has none.
std::string collation_of(duckdb_logical_type type) {
  // Never closed: when the process exits, DuckDB's own globals may be gone before ours.
  static const auto* const scratch = new ScratchDatabase;
  const auto connection = scratch->connect();
  // A list is the way to make a value of exactly this type.
  duckdb_value no_values = nullptr;
  const auto list = own(duckdb_create_list_value(type, &no_values, 0), duckdb_destroy_value);
  run(connection.get(), "CREATE TEMP TABLE t AS SELECT unnest($1) AS k", list.get());

  // As in: CREATE TEMP TABLE t(k VARCHAR COLLATE nocase);
  const std::string sql = run(connection.get(), "SELECT sql FROM duckdb_tables()");
  constexpr std::string_view kKeyword = " COLLATE ";
  const size_t keyword = sql.find(kKeyword);
  if (keyword == std::string::npos) return {};
  const size_t start = keyword + kKeyword.size();
  return sql.substr(start, sql.rfind(')') - start);
}

bool compares_bytes(const std::string& name) {
  std::string collation = lower_case(name);
  std::erase(collation, '"');
  return collation.empty() || collation == "binary" || collation == "c" || collation == "posix";
}

void refuse_collation(duckdb_logical_type type, size_t argument, std::string_view by_default) {
  const bool is_varchar = duckdb_get_type_id(type) == DUCKDB_TYPE_VARCHAR;
  const std::string of_type = is_varchar ? collation_of(type) : "";
  const std::string collation(of_type.empty() ? by_default : of_type);
  if (compares_bytes(collation)) return;
  throw KeyKindError(message(
      "argument ", argument + 1, " is text under ",
      of_type.empty() ? "the default_collation " : "the collation ", collation,
      ", and a filter would miss strings that this takes as equal. Pass encode(key) to compare "
      "bytes; for NOCASE, also build the filter with ignore_case"));
}

}  // namespace

std::string default_collation(duckdb_client_context context) {
  const auto setting =
      own(duckdb_client_context_get_config_option(context, "default_collation", nullptr),
          duckdb_destroy_value);
  return setting ? own(duckdb_get_varchar(setting.get())).get() : "";
}

TextTypes::TextTypes(duckdb_data_chunk chunk, size_t first_argument) {
  const size_t count = duckdb_data_chunk_get_column_count(chunk);
  for (size_t number = first_argument; number < count; ++number) {
    add(Vector::argument(chunk, number), number);
  }
}

void TextTypes::add(Vector vector, size_t argument) {
  if (vector.id() == DUCKDB_TYPE_STRUCT) {
    for (size_t i = 0; i < vector.field_count(); ++i) add(vector.field(i), argument);
  } else if (vector.id() == DUCKDB_TYPE_VARCHAR || vector.id() == DUCKDB_TYPE_ENUM) {
    // An ENUM has no collation, but DuckDB applies the default one when it meets other text.
    types_.emplace_back(argument, std::move(vector).take_type());
  }
}

void TextTypes::refuse_collations(std::string_view default_collation) const {
  for (const auto& [argument, type] : types_) {
    refuse_collation(type.get(), argument, default_collation);
  }
}

}  // namespace bloomline::duckdb
