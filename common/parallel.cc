#include "bloomline/parallel.h"

#include <system_error>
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
  std::vector<std::jthread> helpers;
  try {
    for (unsigned worker = 1; worker < threads; ++worker) {
      helpers.emplace_back(std::cref(work));
    }
  } catch (const std::system_error&) {
    // The threads that did start share the work.
  }
  work();
}

}  // namespace bloomline
