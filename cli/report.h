// Messages on standard error.
#pragma once

#include <string>
#include <string_view>

namespace bloomline::cli {

void report(std::string_view message);

/// Reports a warning once, however many passes run into it. For one thread at a time.
void warn(const std::string& message);

}  // namespace bloomline::cli
