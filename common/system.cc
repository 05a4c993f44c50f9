#include "bloomline/system.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <thread>

#include "common/linux.h"
#include "common/system_files.h"

namespace bloomline {

unsigned available_threads() {
  // An ordinary static is initialised under a lock, and a fork at that moment would leave the child
  // waiting forever. An atomic needs no lock.
  static constinit std::atomic<uint64_t> quota = 0;
  if (quota == 0) quota = control_group_cores("/");
  const unsigned allowed = allowed_cores();
  return std::clamp<uint64_t>(allowed > 0 ? allowed : std::thread::hardware_concurrency(), 1,
                              quota);
}

uint64_t available_memory() {
  const auto physical = static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  return std::min(physical, control_group_memory("/"));
}

Caches Caches::of_this_machine() {
  // Asking the processor takes microseconds in a virtual machine, so it is done once.
  static constinit std::atomic<Caches> known{};
  Caches caches = known.load(std::memory_order_relaxed);
  if (caches.level2_bytes > 0) return caches;

  uint64_t level2 = reported_cache_bytes(2);
  uint64_t level3 = reported_cache_bytes(3);
  // On Arm only the kernel can ask the processor, so the C library answers 0.
  if (level2 == 0) level2 = listed_cache_bytes("/", 2);
  if (level3 == 0) level3 = listed_cache_bytes("/", 3);

  constexpr uint64_t kUsualLevel2 = 512 << 10;
  // A virtual machine reports the last cache of the whole chip, of which one core can use little.
  constexpr uint64_t kMostLevel3 = 32 << 20;
  caches.level2_bytes = level2 > 0 ? level2 : kUsualLevel2;
  caches.level3_bytes = level3 > 0 ? std::min(level3, kMostLevel3) : kMostLevel3;
  known.store(caches, std::memory_order_relaxed);
  return caches;
}

}  // namespace bloomline
