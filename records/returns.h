// Files whose lines end in a carriage return alone, as those of the old Mac OS do.
#pragma once

#include <memory>
#include <string>

#include "records/stream.h"

namespace bloomline::records {

/// If the stream has carriage returns and no line feed, the same with line feeds in their place.
/// It looks no further than `longest_line` bytes, and a line feed after those is an error.
std::unique_ptr<Stream> convert_lone_returns(std::unique_ptr<Stream> stream,
                                             const std::string& name, size_t longest_line);

}  // namespace bloomline::records
