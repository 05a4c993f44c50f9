#include "bloomline/parallel.h"

#include <exception>
#include <thread>
#include <vector>

#include "bloomline/system.h"

namespace bloomline {

unsigned threads_for(double nanoseconds, unsigned limit) {
  // Starting and joining a thread takes about 30 microseconds, and the caller starts them one by
  // one. So n threads pay off once there is n^2 times that much work.
  constexpr double kThreadNanoseconds = 30'000;
  if (limit == 1 || nanoseconds < 4 * kThreadNanoseconds) return 1;
  const unsigned most = limit > 0 ? limit : available_threads();
  unsigned threads = 1;
  while (threads < most && kThreadNanoseconds * (threads + 1) * (threads + 1) <= nanoseconds) {
    ++threads;
  }
  return threads;
}

void run_workers(unsigned threads, const std::function<void()>& work) {
  if (threads <= 1) return work();
  std::atomic_flag failed;
  std::exception_ptr failure;
  const auto guarded_work = [&]() noexcept {
    try {
      work();
    } catch (...) {
      if (!failed.test_and_set()) failure = std::current_exception();
    }
  };
  std::vector<std::thread> helpers;
  try {
    while (helpers.size() + 1 < threads) helpers.emplace_back(guarded_work);
  } catch (const std::exception&) {
    // The threads that did start share the work.
  }
  guarded_work();
  for (std::thread& helper : helpers) helper.join();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace bloomline
