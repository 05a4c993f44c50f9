// The progress bar.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string_view>

namespace bloomline::cli {

/// Shows how far one stage of long work has come, if standard error is a terminal.
class Progress {
 public:
  /// Without a `total` it shows the bytes so far in place of a bar.
  Progress(std::string_view label, std::optional<uint64_t> total);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { erase(); }

  /// For one thread at a time.
  void advance(uint64_t bytes);

  /// Takes the bar off the screen, if it is there. Safe in a signal handler.
  static void erase();
  /// Erases the bar and draws no other, because the terminal is needed for data.
  static void silence();

 private:
  std::string_view label_;
  std::optional<uint64_t> total_;
  uint64_t done_ = 0;
  bool on_terminal_;
};

}  // namespace bloomline::cli
