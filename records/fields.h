// Putting the fields of a table's keys into a block's columns.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "bloomline/records/block.h"
#include "records/row.h"
#include "records/table.h"

namespace bloomline::records {

/// Fills the columns of a block whose records are set. Both arguments must outlive it.
class FieldFiller {
 public:
  FieldFiller(const TableShape& shape, Block& block);

  /// Reads all regular rows, many at a time, and returns the numbers of the others in order. A row
  /// is regular if it has as many fields as the header, and no quote near it is out of place.
  std::vector<uint32_t> read_regular_rows();

  /// Sets one part of one row's key.
  void put(size_t part, size_t row, const Field& field) {
    block_.columns[part][row] = field.has_doubled_quotes ? unescape(field) : field.text;
  }

 private:
  void read_run(size_t first, std::span<const std::string_view> rows,
                std::vector<uint32_t>& others);
  std::string_view unescape(const Field& field);

  const TableShape& shape_;
  Block& block_;
  char* free_ = nullptr;  // In `block_.unescaped`.
};

}  // namespace bloomline::records
