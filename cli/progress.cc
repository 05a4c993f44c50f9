#include "cli/progress.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <mutex>
#include <string>
#include <tuple>

namespace bloomline::cli {
namespace {

using Clock = std::chrono::steady_clock;
constexpr auto kQuietAtFirst = std::chrono::milliseconds(500);
constexpr auto kBetweenFrames = std::chrono::milliseconds(100);
constexpr std::string_view kClearLine = "\r\x1b[K";

std::atomic<bool> on_screen = false;

void show(std::string_view text) { std::ignore = write(STDERR_FILENO, text.data(), text.size()); }

std::string bar(uint64_t done, uint64_t total) {
  constexpr uint64_t kWidth = 30;
  const uint64_t percent = std::min<uint64_t>(100, 100 * done / total);
  return fmt::format("[{:<{}}] {:3}%", std::string(percent * kWidth / 100, '#'), kWidth, percent);
}

class ProgressBar final : public Observer {
 public:
  void advanced(std::string_view label, uint64_t done, std::optional<uint64_t> total) override {
    if (!on_terminal_) return;
    const std::lock_guard lock(mutex_);
    if (Clock::now() < next_frame_) return;
    next_frame_ = Clock::now() + kBetweenFrames;
    on_screen = true;
    show(fmt::format("{}{} {}", kClearLine, label,
                     total > 0U ? bar(done, *total) : format_size(done)));
  }

  void stage_ended() override { erase_progress_bar(); }

  void terminal_taken() override {
    const std::lock_guard lock(mutex_);
    next_frame_ = Clock::time_point::max();
    erase_progress_bar();
  }

 private:
  bool on_terminal_ = isatty(STDERR_FILENO) != 0;
  std::mutex mutex_;
  Clock::time_point next_frame_ = Clock::now() + kQuietAtFirst;
};

}  // namespace

Observer& progress_bar() {
  static ProgressBar observer;
  return observer;
}

void erase_progress_bar() {
  if (on_screen.exchange(false)) show(kClearLine);
}

}  // namespace bloomline::cli
