// Finding the header of CSV or TSV.
#pragma once

#include <optional>
#include <string>

#include "records/layout.h"

namespace bloomline::records {

/// Finds the header, which is the first row that has `options.column`, and with it the separator.
/// Without one, throws an error that lists the columns found, unless the column is optional.
/// A row that is too wide to be searched is an error either way.
std::optional<Opening> open_table(Stream& stream, const InputOptions& options,
                                  const std::string& name);

}  // namespace bloomline::records
