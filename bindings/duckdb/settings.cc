#include "bindings/duckdb/settings.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <string_view>

#include "bloomline/errors.h"
#include "bloomline/message.h"
#include "bloomline/text.h"

namespace bloomline::duckdb {
namespace {

constexpr std::string_view kUsage =
    "the first argument of bloomline_build_with is a STRUCT with any of fpr, capacity, seed, "
    "ignore_case, trim and key_type, as in {fpr: 0.001, ignore_case: true}";

[[noreturn]] void refuse(std::string_view option, std::string_view wanted) {
  throw ArgumentError(message("the option ", option, " must be ", wanted));
}

// A `long double` holds every 64-bit integer exactly.
long double stored_number(const Vector& field, size_t row, std::string_view option) {
  switch (field.stored_id()) {
      // clang-format off
    case DUCKDB_TYPE_TINYINT: return field.cells<int8_t>()[row];
    case DUCKDB_TYPE_SMALLINT: return field.cells<int16_t>()[row];
    case DUCKDB_TYPE_INTEGER: return field.cells<int32_t>()[row];
    case DUCKDB_TYPE_BIGINT: return field.cells<int64_t>()[row];
    case DUCKDB_TYPE_UTINYINT: return field.cells<uint8_t>()[row];
    case DUCKDB_TYPE_USMALLINT: return field.cells<uint16_t>()[row];
    case DUCKDB_TYPE_UINTEGER: return field.cells<uint32_t>()[row];
    case DUCKDB_TYPE_UBIGINT: return field.cells<uint64_t>()[row];
    case DUCKDB_TYPE_FLOAT: return field.cells<float>()[row];
    case DUCKDB_TYPE_DOUBLE: return field.cells<double>()[row];
      // clang-format on
    case DUCKDB_TYPE_HUGEINT: {
      const duckdb_hugeint cell = field.cells<duckdb_hugeint>()[row];
      return cell.upper * 0x1p64L + cell.lower;
    }
    default:
      refuse(option, "a number");
  }
}

long double number(const Vector& field, size_t row, std::string_view option) {
  if (field.id() == DUCKDB_TYPE_ENUM) refuse(option, "a number");
  const long double stored = stored_number(field, row, option);
  const int scale = duckdb_decimal_scale(field.type());
  // One division of doubles, so that the DECIMAL 0.001 gives the same double as Python's 0.001.
  return scale == 0 ? stored : static_cast<double>(stored) / std::pow(10.0, scale);
}

uint64_t whole_number(const Vector& field, size_t row, std::string_view option) {
  const long double value = number(field, row, option);
  if (value >= 0 && value < 0x1p64L && value == std::floor(value)) {
    return static_cast<uint64_t>(value);
  }
  refuse(option, message("a whole number from 0 to 2^64 - 1, but is ", value));
}

bool flag(const Vector& field, size_t row, std::string_view option) {
  if (field.id() != DUCKDB_TYPE_BOOLEAN) refuse(option, "true or false");
  return field.cells<bool>()[row];
}

Family family(const Vector& names, size_t row) {
  if (names.is_null(row)) return Family::kNone;
  if (names.id() != DUCKDB_TYPE_VARCHAR) {
    refuse("key_type", "'uuid', 'hex', 'auto', or a list with one of those for each column");
  }
  return key_type_named(names.string(row));
}

std::vector<Family> families(const Vector& field, size_t row) {
  if (field.id() != DUCKDB_TYPE_LIST) return {family(field, row)};
  const Vector names = field.elements();
  const duckdb_list_entry list = field.cells<duckdb_list_entry>()[row];
  std::vector<Family> result;
  for (size_t i = 0; i < list.length; ++i) result.push_back(family(names, list.offset + i));
  return result;
}

struct Option {
  std::string_view name;
  void (*set)(Settings& settings, const Vector& field, size_t row);
};

constexpr std::array<Option, 6> kOptions{{
    {"fpr", [](auto& to, auto& field, auto row) { to.fpr = number(field, row, "fpr"); }},
    {"capacity",
     [](auto& to, auto& field, auto row) { to.capacity = whole_number(field, row, "capacity"); }},
    {"seed", [](auto& to, auto& field, auto row) { to.seed = whole_number(field, row, "seed"); }},
    {"ignore_case", [](auto& to, auto& field,
                       auto row) { to.text.ignore_case = flag(field, row, "ignore_case"); }},
    {"trim", [](auto& to, auto& field, auto row) { to.text.trim = flag(field, row, "trim"); }},
    {"key_type", [](auto& to, auto& field, auto row) { to.key_type = families(field, row); }},
}};

}  // namespace

SettingsColumn::SettingsColumn(const Vector& vector) {
  if (vector.id() != DUCKDB_TYPE_STRUCT) throw ArgumentError(std::string(kUsage));
  for (size_t i = 0; i < vector.field_count(); ++i) {
    const std::string name = vector.field_name(i);
    const auto* option = std::ranges::find(kOptions, lower_case(name), &Option::name);
    if (option == kOptions.end()) {
      throw ArgumentError(message("there is no option ", excerpt_of(name), "; ", kUsage));
    }
    fields_.emplace_back(option->set, vector.field(i));
  }
}

bool SettingsColumn::is_constant() const {
  return std::ranges::all_of(fields_, [](const auto& field) { return field.second.is_constant(); });
}

Settings SettingsColumn::at(size_t row) const {
  Settings settings;
  for (const auto& [set, field] : fields_) {
    if (!field.is_null(row)) set(settings, field, row);
  }
  return settings;
}

}  // namespace bloomline::duckdb
