#include "exact/crew.h"

#include "exact/tuning.h"

namespace bloomline::exact {
namespace {

// Too short for a person to notice. A check may wait 5 ms for Python's lock, so not much shorter.
constexpr std::chrono::duration<double> kTimeBetweenChecks = std::chrono::milliseconds(50);

std::chrono::steady_clock::time_point next_check_time() {
  using Clock = std::chrono::steady_clock;
  return Clock::now() +
         std::chrono::duration_cast<Clock::duration>(kTimeBetweenChecks / tuning().slowness);
}

}  // namespace

Crew::Crew(const Options& options)
    : thread_limit_(options.threads), check_(options.check_interrupt) {
  if (check_ != nullptr) next_check_ = next_check_time();
}

unsigned Crew::threads_for(double nanoseconds) const {
  return bloomline::threads_for(nanoseconds * tuning().slowness, thread_limit_);
}

void Crew::check_interrupt() {
  if (check_ == nullptr || std::this_thread::get_id() != caller_) return;
  if (std::chrono::steady_clock::now() < next_check_) return;
  (*check_)();
  next_check_ = next_check_time();
}

}  // namespace bloomline::exact
