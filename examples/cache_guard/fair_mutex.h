// A reader-writer lock under which a steady flow of readers cannot starve a writer.
#pragma once

#include <atomic>
#include <shared_mutex>

namespace examples {

/// With glibc, `std::shared_mutex` lets new readers in ahead of a waiting writer. Under steady load
/// there is always a reader inside, and so the writer never gets its turn. Here new readers wait.
class FairMutex {
 public:
  void lock() {
    ++waiting_writers_;
    mutex_.lock();
    --waiting_writers_;
  }
  void unlock() {
    mutex_.unlock();
    waiting_writers_.notify_all();
  }

  void lock_shared() {
    while (const int writers = waiting_writers_) waiting_writers_.wait(writers);
    mutex_.lock_shared();
  }
  void unlock_shared() { mutex_.unlock_shared(); }

 private:
  std::atomic<int> waiting_writers_ = 0;
  std::shared_mutex mutex_;
};

}  // namespace examples
