// A reader-writer lock whose own state is guarded by the GIL.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>

namespace bloomline::python {

/// Call once, when the module is imported.
void track_main_thread_and_forks();

/// For `Options::check_interrupt`: runs the handlers of pending signals, with or without the GIL.
extern const std::function<void()> kCheckInterrupt;

/// Every member needs the GIL. So a thread that finds the lock free, and keeps the GIL for all of
/// its work, need not take the lock at all. A thread that holds the lock must run no Python code,
/// except signal handlers through `kCheckInterrupt`.
///
/// Waiters release the GIL and are served in order. A forked child finds the lock free.
class Lock {
 public:
  /// `is_valid_during_write` tells whether the guarded object is usable when a write is half done.
  /// If not, a child that was forked during a write gets an `Error` instead of the lock.
  explicit Lock(bool is_valid_during_write) : is_valid_during_write_(is_valid_during_write) {}

  [[nodiscard]] bool readable() const { return !writing_; }
  [[nodiscard]] bool writable() const { return !writing_ && readers_ == 0; }

  void lock();
  void unlock();
  void lock_shared();
  void unlock_shared();

 private:
  void wait_for_turn(bool (Lock::*ready)() const);
  void wake_waiters();

  bool is_valid_during_write_;
  bool writing_ = false;
  uint32_t readers_ = 0;
  uint32_t next_ticket_ = 0;
  uint32_t serving_ = 0;
  uint32_t forks_seen_ = 0;
  std::atomic<uint32_t> changes_ = 0;
};

}  // namespace bloomline::python
