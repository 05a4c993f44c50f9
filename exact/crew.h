// A *crew* is the threads that work on one call, such as one `isin`.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <functional>
#include <new>
#include <thread>

#include "bloomline/errors.h"
#include "bloomline/options.h"
#include "bloomline/parallel.h"

namespace bloomline::exact {

/// Runs tasks on as many threads as the call's options allow, and lets the caller interrupt them.
class Crew {
 public:
  explicit Crew(const Options& options);

  /// How many threads are worth starting for this much work.
  [[nodiscard]] unsigned threads_for(double nanoseconds) const;
  /// The caller's limit, or 0 for none.
  [[nodiscard]] unsigned thread_limit() const { return thread_limit_; }

  /// Calls `work(task, worker)` for each task, where `worker` is below `threads` and tells the
  /// threads apart. If `work` or the caller's check throws, no further task starts.
  template <class Work>
  void run(size_t tasks, unsigned threads, const Work& work) {
    std::atomic<size_t> next = 0;
    std::atomic<unsigned> workers = 0;
    const auto take_tasks = [&] {
      const unsigned worker = workers++;
      try {
        for (size_t task = 0; (task = next++) < tasks;) {
          check_interrupt();
          work(task, worker);
        }
      } catch (...) {
        next = tasks;
        throw;
      }
    };
    run_workers(std::min<size_t>(threads, tasks), std::cref(take_tasks));
  }

  /// Calls `work(task)` for each task, even if the caller interrupts or no thread can be started.
  /// Use it for changes that cannot be left half done.
  template <class Work>
  static void run_to_end(size_t tasks, unsigned threads, const Work& work) {
    std::atomic<size_t> next = 0;
    const auto take_tasks = [&] {
      for (size_t task = 0; (task = next++) < tasks;) work(task);
    };
    try {
      run_workers(std::min<size_t>(threads, tasks), std::cref(take_tasks));
    } catch (const std::bad_alloc&) {
      take_tasks();
    }
  }

  /// Runs `Options::check_interrupt`, if this is the caller's thread and it has not run lately.
  void check_interrupt();

 private:
  unsigned thread_limit_;
  const std::function<void()>* check_;
  std::thread::id caller_ = std::this_thread::get_id();
  std::chrono::steady_clock::time_point next_check_;
};

/// Returns `call()`, with `MemoryError` in place of `std::bad_alloc`.
template <class Call>
auto with_memory_errors(const Call& call) {
  try {
    return call();
  } catch (const std::bad_alloc&) {
    throw MemoryError("cannot allocate memory for the keys");
  }
}

}  // namespace bloomline::exact
