#include "cli/report.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>

#include "cli/progress.h"

namespace bloomline::cli {

void report(std::string_view message) {
  erase_progress_bar();
  std::fprintf(stderr, "bloomline: %.*s\n", static_cast<int>(message.size()), message.data());
}

void report_totals(const Printer& printer) {
  if (isatty(STDERR_FILENO) == 0) return;
  report(fmt::format("{} read, {} kept, {} dropped", printer.read_count(), printer.count(),
                     printer.read_count() - printer.count()));
}

}  // namespace bloomline::cli
