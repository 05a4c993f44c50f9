// Random 64-bit keys at 1%, in a filter that fits the L2 cache, the L3 cache, and neither.
#include "bench/cpu/ours.h"
#include "bench/cpu/race.h"

namespace bloomline::bench {

void headline_cases(Run& run) {
  for (const size_t keys : {100'000, 10'000'000, 300'000'000}) {
    const std::string name = "headline/" + abbreviate(keys) + " keys";
    if (!run.wants(name) || (run.quick && keys > 10'000'000)) continue;
    auto work = random_workload(keys);
    Subjects<uint64_t> subjects = ours_and_boost<uint64_t>(keys, 0.01, Field::kAll);
    if constexpr (kHasPeers) enter_arrow(subjects, keys, 0.01);
    if (simd_target() == "avx512") {
      subjects.push_back(std::make_unique<OursOnTarget<uint64_t>>("avx2", keys, 0.01));
    }
    if (keys > 10'000'000)
      subjects.push_back(std::make_unique<OursFirstCall<uint64_t>>(keys, 0.01));
    race(run, {.name = name, .with_ceilings = true}, work, subjects);
  }
}

}  // namespace bloomline::bench
