// Messages on standard error.
#pragma once

#include <string_view>

#include "cli/records.h"

namespace bloomline::cli {

void report(std::string_view message);

/// Says how many records were read, kept and dropped, if standard error is a terminal.
void report_totals(const Printer& printer);

}  // namespace bloomline::cli
