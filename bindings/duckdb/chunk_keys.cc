#include "bindings/duckdb/chunk_keys.h"

#include <array>
#include <chrono>
#include <cstring>
#include <limits>
#include <string>

#include "bloomline/columns.h"
#include "bloomline/errors.h"
#include "bloomline/message.h"
#include "bloomline/text.h"

namespace bloomline::duckdb {
namespace {

using namespace std::chrono_literals;

// DuckDB 2.0 added this type, so the headers that we build with have no name for it.
constexpr auto kTimestampTzNs = static_cast<duckdb_type>(42);

Keys with_nulls(const Keys& keys, const Vector& vector) {
  return vector.validity().empty() ? keys : keys.with_validity(vector.validity());
}

// Whether the value of any row that is not null passes the test.
template <class T, class Test>
bool has_any(const Vector& vector, const Test& test) {
  const std::span cells = vector.cells<T>();
  unsigned found = 0;  // No early exit and no look at the nulls, so that this loop vectorises.
  for (const T& cell : cells) found |= test(cell) ? 1 : 0;
  for (size_t row = 0; found != 0 && row < cells.size(); ++row) {
    if (test(cells[row]) && !vector.is_null(row)) return true;
  }
  return false;
}

// Numbers of up to 64 bits. A type that no other reader takes ends up here, and is refused.
Keys numbers(const Vector& vector) {
  switch (vector.stored_id()) {
      // clang-format off
    case DUCKDB_TYPE_BOOLEAN:
    case DUCKDB_TYPE_UTINYINT: return Keys::numbers(vector.cells<uint8_t>());
    case DUCKDB_TYPE_USMALLINT: return vector.cells<uint16_t>();
    case DUCKDB_TYPE_UINTEGER: return vector.cells<uint32_t>();
    case DUCKDB_TYPE_UBIGINT: return vector.cells<uint64_t>();
    case DUCKDB_TYPE_TINYINT: return vector.cells<int8_t>();
    case DUCKDB_TYPE_SMALLINT: return vector.cells<int16_t>();
    case DUCKDB_TYPE_INTEGER: return vector.cells<int32_t>();
    case DUCKDB_TYPE_BIGINT: return vector.cells<int64_t>();
    case DUCKDB_TYPE_FLOAT: return vector.cells<float>();
    case DUCKDB_TYPE_DOUBLE: return vector.cells<double>();
      // clang-format on
    default:
      throw KeyKindError(
          "values of this type are not keys; cast both sides to text, as in key::VARCHAR");
  }
}

// Infinity is refused. Each of DuckDB's types and clients shows it as a different date, so it would
// not match itself.
template <class Count>
Keys timestamps(const Vector& vector, Family family, std::chrono::nanoseconds unit) {
  constexpr Count kInfinity = std::numeric_limits<Count>::max();
  if (has_any<Count>(vector,
                     [](Count count) { return count == kInfinity || count == -kInfinity; })) {
    throw KeyKindError(
        "an infinite date or timestamp is not a key; make it a null, as in "
        "CASE WHEN isfinite(key) THEN key END");
  }
  return Keys::times(family, vector.cells<Count>(), unit);
}

auto as_sql(duckdb_value value) {
  return own(duckdb_value_to_string(own(value, duckdb_destroy_value).get()));
}

// DuckDB gives an ENUM's label only as a C string, so a zero byte would cut it short. The label's
// SQL literal is cut at the same place and so lacks its closing quote, which this detects.
void refuse_cut_label(const std::string& label, duckdb_logical_type type, uint64_t number) {
  if (std::strcmp(as_sql(duckdb_create_enum_value(type, number)).get(),
                  as_sql(duckdb_create_varchar(label.c_str())).get()) != 0) {
    throw KeyKindError(message("the ENUM label that starts with ", excerpt_of(label),
                               " has a zero byte; cast the column, as in key::VARCHAR"));
  }
}

}  // namespace

ChunkKeys::ChunkKeys(duckdb_data_chunk chunk, size_t first_argument, bool& has_checked_labels)
    : checks_labels_(!has_checked_labels) {
  const size_t count = duckdb_data_chunk_get_column_count(chunk);
  for (size_t number = first_argument; number < count; ++number) {
    try {
      add_columns(Vector::argument(chunk, number));
    } catch (const KeyKindError& error) {
      throw KeyKindError("in argument " + std::to_string(number + 1) + ", " + error.what());
    }
  }
  if (has_read_all_labels_) has_checked_labels = true;
}

void ChunkKeys::add_columns(const Vector& vector) {
  if (vector.id() == DUCKDB_TYPE_STRUCT) {
    for (size_t i = 0; i < vector.field_count(); ++i) add_columns(vector.field(i));
  } else {
    columns_.push_back(with_nulls(values(vector), vector));
  }
}

template <class ValueAt>
Keys ChunkKeys::computed(const Vector& vector, Declaration declaration, const ValueAt& value_at) {
  return {keep(ComputedColumn(declaration, value_at)), vector.size()};
}

template <Form kForm>
Keys ChunkKeys::strings(const Vector& vector, Declaration declaration) {
  return computed(vector, declaration,
                  [cells = vector.cells<duckdb_string_t>()](size_t row, Arena&) {
                    return Value::string(kForm, bytes_of(cells[row]));
                  });
}

// The column's values. The caller marks the nulls.
Keys ChunkKeys::values(const Vector& vector) {
  if (vector.id() == kTimestampTzNs)
    return timestamps<int64_t>(vector, Family::kZonedTimestamps, 1ns);
  switch (vector.id()) {
    case DUCKDB_TYPE_SQLNULL:
      return Keys::nulls(vector.size());
    case DUCKDB_TYPE_VARCHAR:
      return strings<Form::kText>(vector, kDeclaredText);
    case DUCKDB_TYPE_BLOB:
      return strings<Form::kBinary>(vector, kDeclaredBinary);
    case DUCKDB_TYPE_ENUM:
      return enums(vector);
    case DUCKDB_TYPE_UUID:
      return uuids(vector);
    case DUCKDB_TYPE_DECIMAL:
    case DUCKDB_TYPE_HUGEINT:
      return decimals(vector);
    case DUCKDB_TYPE_UHUGEINT:
      return unsigned_128(vector);
    case DUCKDB_TYPE_DATE:
      return timestamps<int32_t>(vector, Family::kTimestamps, 24h);
    case DUCKDB_TYPE_TIMESTAMP_S:
      return timestamps<int64_t>(vector, Family::kTimestamps, 1s);
    case DUCKDB_TYPE_TIMESTAMP_MS:
      return timestamps<int64_t>(vector, Family::kTimestamps, 1ms);
    case DUCKDB_TYPE_TIMESTAMP:
      return timestamps<int64_t>(vector, Family::kTimestamps, 1us);
    case DUCKDB_TYPE_TIMESTAMP_NS:
      return timestamps<int64_t>(vector, Family::kTimestamps, 1ns);
    case DUCKDB_TYPE_TIMESTAMP_TZ:
      return timestamps<int64_t>(vector, Family::kZonedTimestamps, 1us);
    case DUCKDB_TYPE_TIME:
      return Keys::times(Family::kTimesOfDay, vector.cells<int64_t>(), 1us);
    case DUCKDB_TYPE_TIME_NS:
      return Keys::times(Family::kTimesOfDay, vector.cells<int64_t>(), 1ns);
    case DUCKDB_TYPE_TIME_TZ:
      throw KeyKindError(
          "a time of day with a zone is not a key; drop the zone with key::TIME, or keep it with "
          "key::VARCHAR");
    case DUCKDB_TYPE_INTERVAL:
      return intervals(vector);
    default:
      return numbers(vector);
  }
}

Keys ChunkKeys::decimals(const Vector& vector) {
  const FixedStrings unscaled{vector.cells<char>().data(), vector.cell_bytes()};
  const int32_t scale = duckdb_decimal_scale(vector.type());  // 0 for a HUGEINT.
  return computed(vector, kDeclaredDecimals, [=](size_t row, Arena& arena) {
    return Value::decimal(unscaled[row], scale, arena);
  });
}

Keys ChunkKeys::unsigned_128(const Vector& vector) {
  const std::span cells = vector.cells<duckdb_uhugeint>();
  return computed(vector, kDeclaredDecimals, [=](size_t row, Arena& arena) {
    std::array<char, sizeof cells[row] + 1> with_sign{};
    std::memcpy(with_sign.data(), &cells[row], sizeof cells[row]);
    return Value::decimal({with_sign.data(), with_sign.size()}, 0, arena);
  });
}

Keys ChunkKeys::intervals(const Vector& vector) {
  if (has_any<duckdb_interval>(vector, [](duckdb_interval cell) { return cell.months != 0; })) {
    throw KeyKindError("an interval with months has no one length; give it in days or less");
  }
  const std::span cells = vector.cells<duckdb_interval>();
  return computed(vector, {Family::kDurations}, [=](size_t row, Arena& arena) {
    constexpr __int128_t kDay = std::chrono::microseconds(24h).count();
    return Value::time((cells[row].days * kDay + cells[row].micros) * 1000, arena);
  });
}

// DuckDB holds a UUID as a 128-bit integer with its top bit flipped, so that UUIDs sort as text.
Keys ChunkKeys::uuids(const Vector& vector) {
  auto& words = keep(std::vector<uint64_t>(2 * vector.size()));
  auto next = words.begin();
  for (const duckdb_uhugeint cell : vector.cells<duckdb_uhugeint>()) {
    *next++ = __builtin_bswap64(cell.upper ^ spec::kSignBit);
    *next++ = __builtin_bswap64(cell.lower);
  }
  return Keys::fixed(words.data(), sizeof(duckdb_uhugeint), vector.size()).as_uuids();
}

// DuckDB gives the labels one by one, so this asks for all of them, or only for the label of each
// row if there are fewer rows.
Keys ChunkKeys::enums(const Vector& vector) {
  const auto label = [&](uint64_t number) {
    std::string text = own(duckdb_enum_dictionary_value(vector.type(), number)).get();
    if (checks_labels_) refuse_cut_label(text, vector.type(), number);
    return text;
  };
  const size_t label_count = duckdb_enum_dictionary_size(vector.type());
  auto& labels = keep(std::vector<std::string>(std::min(label_count, vector.size())));
  if (label_count <= vector.size()) {
    for (size_t number = 0; number < label_count; ++number) labels[number] = label(number);
    return Keys::dictionary(keep(with_nulls(numbers(vector), vector)),
                            keep(Keys(labels).as_text()));
  }
  has_read_all_labels_ = false;
  const FixedStrings cells{vector.cells<char>().data(), vector.cell_bytes()};
  for (size_t row = 0; row < vector.size(); ++row) {
    uint64_t number = 0;
    std::memcpy(&number, cells[row].data(), cells.width);
    if (!vector.is_null(row)) labels[row] = label(number);
  }
  return Keys(labels).as_text();
}

}  // namespace bloomline::duckdb
