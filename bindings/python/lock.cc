#include "bindings/python/lock.h"

#include <pthread.h>

#include <thread>
#include <utility>

#include "bindings/python/gil.h"
#include "bloomline/errors.h"

namespace bloomline::python {
namespace {

// The number of forks between the process that imported this module and this process.
uint32_t fork_depth = 0;

// The thread that runs Python's signal handlers. It is empty until that is known.
std::atomic<std::thread::id> main_thread;

thread_local bool is_in_signal_handler = false;

}  // namespace

void track_main_thread_and_forks() {
  // Any thread may import a module, but only the main thread runs a pending call.
  const auto note_main_thread = [](void* /*argument*/) {
    main_thread = std::this_thread::get_id();
    return 0;
  };
  Py_AddPendingCall(note_main_thread, nullptr);
  pthread_atfork(nullptr, nullptr, [] {
    ++fork_depth;
    main_thread = std::this_thread::get_id();  // The thread that forks is the child's main thread.
  });
}

const std::function<void()> kCheckInterrupt = [] {
  // Only the main thread runs handlers, so the others need not wait for the GIL.
  const std::thread::id main = main_thread;
  if (main != std::thread::id() && main != std::this_thread::get_id()) return;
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
  if (forks_seen_ != fork_depth) {  // A forked child has none of the holding or waiting threads.
    if (writing_ && !is_valid_during_write_) {
      throw Error(
          "another thread was changing these keys when this process was forked, so its copy is "
          "unsound; fork between such calls");
    }
    forks_seen_ = fork_depth;
    writing_ = false;
    readers_ = 0;
    serving_ = next_ticket_;
  }
  // A signal handler must not wait, since the call that it interrupted may hold the lock.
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
