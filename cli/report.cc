#include "cli/report.h"

#include <cstdio>
#include <set>

#include "cli/progress.h"

namespace bloomline::cli {

void report(std::string_view message) {
  erase_progress_bar();
  std::fprintf(stderr, "bloomline: %.*s\n", static_cast<int>(message.size()), message.data());
}

void warn(const std::string& message) {
  static std::set<std::string> given;
  if (given.insert(message).second) report("warning: " + message);
}

}  // namespace bloomline::cli
