// The rows of CSV or TSV, below the header.
#pragma once

#include <cstddef>
#include <memory>

#include "records/layout.h"
#include "records/row.h"

namespace bloomline::records {

/// Rows of up to `column_count` fields, whose key is field `key_column`, counted from 0.
std::shared_ptr<const Layout> table(Dialect dialect, size_t key_column, size_t column_count);

}  // namespace bloomline::records
