// The rows of CSV or TSV, below the header.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "records/layout.h"
#include "records/row.h"
#include "records/top_row.h"

namespace bloomline::records {

struct TableShape {
  /// For noticing another header among the rows: after `cat` of two tables, or below a title.
  struct Header {
    std::string text;  ///< Trimmed.
    RowSearch search;
    size_t filled;
    size_t row;
    size_t line;
    std::string option;  ///< "--header-row" or "--key-header-row".
    /// Whether it has empty fields or only one, and was not chosen by the user.
    bool may_be_title = false;
  };

  Dialect dialect;
  /// The number of fields in the header, or without one, in a typical row.
  size_t width = 0;
  /// The fields of the key, counted from 0. With none, the key is the whole row.
  std::vector<size_t> key_places = {};
  std::optional<Header> header = std::nullopt;
  /// If the key is the whole row, and its quotes may be plain text: whether to leave them in the
  /// key, where otherwise that doubt is an error.
  bool keeps_doubtful_quotes = false;
};

std::shared_ptr<const Layout> table(TableShape shape);

}  // namespace bloomline::records
