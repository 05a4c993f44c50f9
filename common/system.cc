#include "bloomline/system.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <climits>
#include <fstream>
#include <thread>

#include "bloomline/parallel.h"

namespace bloomline {
namespace {

constexpr size_t kMiB = size_t{1} << 20;

// A container sees all of its host's cores, even if it is allowed the time of a few.
unsigned container_quota() {
  size_t quota = 0;
  size_t period = 0;
  std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period;
  return period > 0 ? divide_up(quota, period) : UINT_MAX;
}

}  // namespace

unsigned available_threads() {
  // Not a guarded static: a fork during its initialisation would leave the child waiting for good.
  static std::atomic<unsigned> quota = 0;
  if (quota == 0) quota = container_quota();
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
    return std::min<unsigned>(CPU_COUNT(&allowed), quota);
  }
#endif
  return std::clamp<unsigned>(std::thread::hardware_concurrency(), 1, quota);
}

Caches Caches::of_this_machine() {
  // Asking the processor takes microseconds in a virtual machine, so it is done once.
  static constinit std::atomic<Caches> known{};
  Caches caches = known.load(std::memory_order_relaxed);
  if (caches.level2_bytes > 0) return caches;

  // A virtual machine reports the last cache of the whole chip, of which one core can use little.
  constexpr long kMostLevel3 = 32 * kMiB;
  caches = {.level2_bytes = kMiB / 2, .level3_bytes = kMostLevel3};
#ifdef _SC_LEVEL3_CACHE_SIZE
  if (const long bytes = sysconf(_SC_LEVEL2_CACHE_SIZE); bytes > 0) caches.level2_bytes = bytes;
  if (const long bytes = sysconf(_SC_LEVEL3_CACHE_SIZE); bytes > 0) {
    caches.level3_bytes = std::min(bytes, kMostLevel3);
  }
#endif
  known.store(caches, std::memory_order_relaxed);
  return caches;
}

}  // namespace bloomline
