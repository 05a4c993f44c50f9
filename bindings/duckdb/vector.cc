#include "bindings/duckdb/vector.h"

#include <cstring>

namespace bloomline::duckdb {

Vector::Vector(duckdb_vector handle, size_t size)
    : handle_(handle),
      size_(size),
      type_(own(duckdb_vector_get_column_type(handle))),
      id_(duckdb_get_type_id(type())),
      cells_(duckdb_vector_get_data(handle)) {
  if (const uint64_t* words = duckdb_vector_get_validity(handle)) {
    validity_ = {reinterpret_cast<const uint8_t*>(words), (size + 7) / 8};
  }
}

Vector Vector::argument(duckdb_data_chunk chunk, size_t number) {
  return {duckdb_data_chunk_get_vector(chunk, number), duckdb_data_chunk_get_size(chunk)};
}

duckdb_type Vector::stored_id() const {
  if (id_ == DUCKDB_TYPE_DECIMAL) return duckdb_decimal_internal_type(type());
  return id_ == DUCKDB_TYPE_ENUM ? duckdb_enum_internal_type(type()) : id_;
}

size_t Vector::cell_bytes() const {
  switch (stored_id()) {
    case DUCKDB_TYPE_BOOLEAN:
    case DUCKDB_TYPE_TINYINT:
    case DUCKDB_TYPE_UTINYINT:
      return 1;
    case DUCKDB_TYPE_SMALLINT:
    case DUCKDB_TYPE_USMALLINT:
      return 2;
    case DUCKDB_TYPE_INTEGER:
    case DUCKDB_TYPE_UINTEGER:
    case DUCKDB_TYPE_FLOAT:
      return 4;
    case DUCKDB_TYPE_BIGINT:
    case DUCKDB_TYPE_UBIGINT:
    case DUCKDB_TYPE_DOUBLE:
      return 8;
    case DUCKDB_TYPE_HUGEINT:
    case DUCKDB_TYPE_UHUGEINT:
    case DUCKDB_TYPE_VARCHAR:
    case DUCKDB_TYPE_BLOB:
    case DUCKDB_TYPE_LIST:
      return 16;
    default:
      return 0;
  }
}

bool Vector::is_constant() const {
  const size_t width = cell_bytes();
  if (width == 0 || size_ == 0) return false;
  for (size_t row = 0; row < size_ && !validity_.empty(); ++row) {
    if (is_null(row)) return false;
  }
  return std::memcmp(cells_, static_cast<const char*>(cells_) + width, (size_ - 1) * width) == 0;
}

std::string Vector::field_name(size_t number) const {
  return own(duckdb_struct_type_child_name(type(), number)).get();
}

Vector Vector::field(size_t number) const {
  return {duckdb_struct_vector_get_child(handle_, number), size_};
}

Vector Vector::elements() const {
  return {duckdb_list_vector_get_child(handle_), duckdb_list_vector_get_size(handle_)};
}

}  // namespace bloomline::duckdb
