#include "bindings/python/lock.h"

#include <pthread.h>

#include "bindings/python/gil.h"

namespace bloomline::python {
namespace {

// The number of forks between the process that first asked and this one.
uint32_t fork_depth() {
  static uint32_t depth = 0;
  [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] { ++depth; });
  return depth;
}

}  // namespace

void Lock::lock() {
  wait_for_turn(&Lock::writable);
  writing_ = true;
}

void Lock::unlock() {
  writing_ = false;
  wake_waiters();
}

void Lock::lock_shared() {
  wait_for_turn(&Lock::readable);
  ++readers_;
  wake_waiters();  // The next in line may be a reader too.
}

void Lock::unlock_shared() {
  --readers_;
  wake_waiters();
}

void Lock::wait_for_turn(bool (Lock::*ready)() const) {
  if (forks_seen_ != fork_depth()) {  // The holders and the waiters stayed in the parent.
    forks_seen_ = fork_depth();
    writing_ = false;
    readers_ = 0;
    serving_ = next_ticket_;
  }
  const uint32_t ticket = next_ticket_++;
  while (serving_ != ticket || !(this->*ready)()) {
    const uint32_t seen = changes_;
    const ReleaseGil released;
    changes_.wait(seen);
  }
  ++serving_;
}

void Lock::wake_waiters() {
  if (serving_ == next_ticket_) return;
  ++changes_;
  changes_.notify_all();
}

}  // namespace bloomline::python
