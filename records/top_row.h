// A row near the top of a table, where the separator is not yet known.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "records/row.h"

namespace bloomline::records {

/// The separators to try on a row, and the column names to look for in it.
struct RowSearch {
  /// Each name takes at least 32 bytes, and a header must fit in the smallest --memory.
  static constexpr size_t kMostFields = 40'000;

  /// The first wins a tie, as when there is only one column.
  std::string separators;
  /// If set, another separator is chosen only if it finds more of the columns, and not because it
  /// gives more fields.
  bool prefers_first_separator = false;
  std::optional<Quoting> quoting = std::nullopt;
  std::vector<std::string> columns = {};
};

struct TopRow {
  Dialect dialect;
  /// Trimmed. Empty if the row is malformed or too wide.
  std::vector<std::string> fields;
  bool is_too_wide = false;
  /// Whether more text could change the result.
  bool is_cut_short = false;
  size_t bytes = 0;
  /// How many fields are not empty.
  size_t filled = 0;
  /// How many of the columns sought are among the fields.
  size_t found = 0;

  /// Unlike a title, a full row has several fields and no padding at its end.
  [[nodiscard]] bool is_full() const { return fields.size() > 1 && !fields.back().empty(); }
};

/// Reads the row at the start of `text`, by the separator that finds the most columns, or else
/// gives the most fields.
TopRow read_top_row(std::string_view text, const RowSearch& search);

/// The places of the fields named `column`, or if there are none, named so in another letter case.
std::vector<size_t> places_of(std::string_view column, std::span<const std::string> fields);

}  // namespace bloomline::records
