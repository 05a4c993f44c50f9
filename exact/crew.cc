#include "exact/crew.h"

#include "exact/tuning.h"

namespace bloomline::exact {

Crew::Crew(const Options& options)
    : thread_limit_(options.threads), check_(options.check_interrupt) {
  if (check_ != nullptr)
    next_check_ = std::chrono::steady_clock::now() + tuning().time_between_checks;
}

unsigned Crew::threads_for(double nanoseconds) const {
  return bloomline::threads_for(nanoseconds * tuning().slowness, thread_limit_);
}

void Crew::check_interrupt() {
  if (check_ == nullptr || std::this_thread::get_id() != caller_) return;
  if (std::chrono::steady_clock::now() < next_check_) return;
  (*check_)();
  next_check_ = std::chrono::steady_clock::now() + tuning().time_between_checks;
}

}  // namespace bloomline::exact
