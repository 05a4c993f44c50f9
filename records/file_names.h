// What a file's name says of its content.
#pragma once

#include <optional>
#include <string_view>

#include "bloomline/records/options.h"

namespace bloomline::records {

/// CSV for "a.csv" or "A.CSV.gz"; nothing for "a.txt".
std::optional<Format> format_named(std::string_view path);

/// Whether the name promises a format that this library cannot write, as "a.parquet" does.
bool names_foreign_format(std::string_view path);

}  // namespace bloomline::records
