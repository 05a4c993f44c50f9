// JSON Lines, through simdjson.
#pragma once

#include <memory>
#include <string>

#include "records/layout.h"

namespace bloomline::records {

/// One object on each line. A column such as "meta.url" is the field of that very name, or else the
/// field "url" of the object "meta". Its value is a string's text, or a number or a boolean as it
/// is written, and is blank where the field is absent, null or NaN. `options` must outlive this.
std::shared_ptr<const Layout> json_lines(const InputOptions& options, const std::string& file_name);

}  // namespace bloomline::records
