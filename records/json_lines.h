// JSON Lines, through simdjson.
#pragma once

#include <memory>
#include <string>

#include "records/layout.h"

namespace bloomline::records {

/// One object on each line, whose key is the value of `field`: a string's text, or a number or a
/// boolean as it is written. The key is blank where the field is null or absent.
std::shared_ptr<const Layout> json_lines(const std::string& field, const std::string& file_name);

}  // namespace bloomline::records
