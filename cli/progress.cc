#include "cli/progress.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <string>
#include <tuple>

#include "cli/units.h"

namespace bloomline::cli {
namespace {

using Clock = std::chrono::steady_clock;
constexpr auto kQuietAtFirst = std::chrono::milliseconds(500);
constexpr auto kBetweenFrames = std::chrono::milliseconds(100);
constexpr std::string_view kClearLine = "\r\x1b[K";

// There is one terminal, however many stages there are.
std::mutex drawing;
Clock::time_point next_frame = Clock::now() + kQuietAtFirst;
std::atomic<bool> on_screen = false;

void show(std::string_view text) { std::ignore = write(STDERR_FILENO, text.data(), text.size()); }

std::string bar(uint64_t done, uint64_t total) {
  constexpr uint64_t kWidth = 30;
  const uint64_t percent = std::min<uint64_t>(100, 100 * done / total);
  return fmt::format("[{:<{}}] {:3}%", std::string(percent * kWidth / 100, '#'), kWidth, percent);
}

}  // namespace

Progress::Progress(std::string_view label, std::optional<uint64_t> total)
    : label_(label), total_(total), on_terminal_(isatty(STDERR_FILENO) != 0) {}

void Progress::advance(uint64_t bytes) {
  done_ += bytes;
  if (!on_terminal_) return;
  const std::lock_guard lock(drawing);
  if (Clock::now() < next_frame) return;
  next_frame = Clock::now() + kBetweenFrames;
  on_screen = true;
  show(fmt::format("{}{} {}", kClearLine, label_,
                   total_ > 0U ? bar(done_, *total_) : format_size(done_)));
}

void Progress::erase() {
  if (on_screen.exchange(false)) show(kClearLine);
}

void Progress::silence() {
  const std::lock_guard lock(drawing);
  next_frame = Clock::time_point::max();
  erase();
}

}  // namespace bloomline::cli
