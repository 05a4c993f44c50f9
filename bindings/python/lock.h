// A reader-writer lock whose own state is guarded by the GIL.
#pragma once

#include <atomic>
#include <cstdint>

namespace bloomline::python {

/// Every call needs the GIL, and no Python code may run while the lock is held. So a thread that
/// keeps the GIL for all of its work need not take the lock at all, if it finds it free.
///
/// Waiters release the GIL and are served in order. A forked child finds the lock free. A write
/// that the fork cut short leaves it a sound filter, since no bit of an earlier key was touched.
class Lock {
 public:
  [[nodiscard]] bool readable() const { return !writing_; }
  [[nodiscard]] bool writable() const { return !writing_ && readers_ == 0; }

  void lock();
  void unlock();
  void lock_shared();
  void unlock_shared();

 private:
  void wait_for_turn(bool (Lock::*ready)() const);
  void wake_waiters();

  bool writing_ = false;
  uint32_t readers_ = 0;
  uint32_t next_ticket_ = 0;
  uint32_t serving_ = 0;
  uint32_t forks_seen_ = 0;
  std::atomic<uint32_t> changes_ = 0;
};

}  // namespace bloomline::python
