#include "bindings/python/lock.h"

#include <pthread.h>
#include <unistd.h>

#include <utility>

#include "bindings/python/gil.h"
#include "bloomline/errors.h"

namespace bloomline::python {
namespace {

// The number of forks between the process that first asked and this one.
uint32_t fork_depth() {
  static uint32_t depth = 0;
  [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] { ++depth; });
  return depth;
}

thread_local bool is_in_signal_handler = false;

}  // namespace

const std::function<void()> kCheckInterrupt = [] {
#ifdef __linux__
  // Only the main thread runs handlers, so the others need not wait for the GIL.
  if (std::cmp_not_equal(PyThread_get_thread_native_id(), getpid())) return;
#endif
  const nb::gil_scoped_acquire acquired;
  const bool was_in_handler = std::exchange(is_in_signal_handler, true);
  const int status = PyErr_CheckSignals();
  is_in_signal_handler = was_in_handler;
  if (status != 0) throw nb::python_error();
};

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
    if (writing_ && !is_sound_mid_write_) {
      throw Error(
          "another thread was changing these keys when this process was forked, so its copy is "
          "unsound; fork between such calls");
    }
    forks_seen_ = fork_depth();
    writing_ = false;
    readers_ = 0;
    serving_ = next_ticket_;
  }
  // The holder may be the call that the handler interrupted.
  if (is_in_signal_handler && (serving_ != next_ticket_ || !(this->*ready)())) {
    throw Error(
        "a signal handler cannot use keys that a call is working on; raise an exception in the "
        "handler, and use the keys where that is caught");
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
