// One column of a chunk, as DuckDB lays it out.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "bindings/duckdb/api.h"

namespace bloomline::duckdb {

/// The bytes of a VARCHAR or a BLOB. Those of a short one lie in the cell itself.
inline std::string_view bytes_of(const duckdb_string_t& cell) {
  const auto& [size, inlined] = cell.value.inlined;
  return {size <= sizeof inlined ? inlined : cell.value.pointer.ptr, size};
}

/// A view of a flat vector, which is the only kind that DuckDB passes to a C extension.
class Vector {
 public:
  Vector(duckdb_vector handle, size_t size);
  static Vector argument(duckdb_data_chunk chunk, size_t number);

  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] duckdb_logical_type type() const { return type_.get(); }
  /// The type, for use after the chunk is gone.
  [[nodiscard]] Type take_type() && { return std::move(type_); }
  [[nodiscard]] duckdb_type id() const { return id_; }
  /// As `id()`, but for a DECIMAL or an ENUM, the type of the integers that stand for it.
  [[nodiscard]] duckdb_type stored_id() const;

  /// The cell of a null may hold anything.
  template <class T>
  [[nodiscard]] std::span<const T> cells() const {
    return {static_cast<const T*>(cells_), size_};
  }
  /// The size of a cell of a number, an ENUM, a string or a list. It is 0 for other types.
  [[nodiscard]] size_t cell_bytes() const;
  [[nodiscard]] std::string_view string(size_t row) const {
    return bytes_of(cells<duckdb_string_t>()[row]);
  }

  /// A bit for each row that is not null. It may be empty if no row is null.
  [[nodiscard]] std::span<const uint8_t> validity() const { return validity_; }
  [[nodiscard]] bool is_null(size_t row) const {
    return !validity_.empty() && (validity_[row / 8] >> row % 8 & 1) == 0;
  }

  /// Whether all rows are copies of one cell that is not null, as a constant's are.
  [[nodiscard]] bool is_constant() const;

  /// For a STRUCT. Where it is null, DuckDB makes each of its fields null too.
  [[nodiscard]] size_t field_count() const { return duckdb_struct_type_child_count(type()); }
  [[nodiscard]] std::string field_name(size_t number) const;
  [[nodiscard]] Vector field(size_t number) const;

  /// For a LIST: the elements of all rows. Each cell is a `duckdb_list_entry` into them.
  [[nodiscard]] Vector elements() const;

 private:
  duckdb_vector handle_;
  size_t size_;
  Type type_;
  duckdb_type id_;
  const void* cells_ = nullptr;
  std::span<const uint8_t> validity_;
};

}  // namespace bloomline::duckdb
