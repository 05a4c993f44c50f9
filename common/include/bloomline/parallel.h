// Spreading work over threads.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>

namespace bloomline {

/// The keys, lines or slices from `begin` up to `end`.
struct Range {
  size_t begin;
  size_t end;

  [[nodiscard]] size_t size() const { return end - begin; }
};

constexpr size_t divide_up(size_t value, size_t divisor) { return (value + divisor - 1) / divisor; }

/// How many threads are worth starting for about `nanoseconds` of work, given the caller's limit
/// (0 for none).
unsigned threads_for(double nanoseconds, unsigned limit);

/// Calls `work` on up to `threads` threads, one of them the caller's. The others live for this call
/// only, so nothing is left to break in a child after `fork`. If the system refuses some, fewer
/// run. If `work` throws on any thread, one such exception is thrown once all have ended.
void run_workers(unsigned threads, const std::function<void()>& work);

/// Cuts [0, size) into blocks, calls `work(block)` for each and sums the results. Threads take
/// blocks as they become free, so a slow or late one holds nobody up.
template <class Work>
uint64_t sum_blocks(size_t size, size_t block_size, unsigned threads, const Work& work) {
  std::atomic<size_t> next = 0;
  std::atomic<uint64_t> total = 0;
  run_workers(std::min<size_t>(threads, divide_up(size, block_size)), [&] {
    uint64_t sum = 0;
    for (size_t begin = 0; (begin = next.fetch_add(block_size)) < size;) {
      sum += work(Range{begin, std::min(begin + block_size, size)});
    }
    total += sum;
  });
  return total;
}

/// `sum_blocks` for a pass over `size` elements of `element_bytes` that runs at memory speed.
template <class Work>
uint64_t sum_pass(size_t size, size_t element_bytes, unsigned thread_limit, const Work& work) {
  constexpr double kNanosecondsPerByte = 0.025;
  constexpr size_t kBlockBytes = size_t{2} << 20;  // A huge page, so that one thread faults it in.
  const unsigned threads =
      threads_for(static_cast<double>(size * element_bytes) * kNanosecondsPerByte, thread_limit);
  if (threads == 1) return work(Range{0, size});
  return sum_blocks(size, kBlockBytes / element_bytes, threads, work);
}

}  // namespace bloomline
