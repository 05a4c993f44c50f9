// The progress bar.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "cli/records.h"

namespace bloomline::cli {

/// Shows how far long work has come, if standard error is a terminal.
Observer& progress_bar();

/// Takes the bar off the screen, if it is there. Safe in a signal handler.
void erase_progress_bar();

/// A stage of the program's own work. Without a `total` it shows the bytes so far.
struct Progress : Stage {
  Progress(std::string_view label, std::optional<uint64_t> total)
      : Stage(progress_bar(), label, total) {}
};

}  // namespace bloomline::cli
