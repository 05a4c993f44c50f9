// One setting at a time, varied over its whole range: filter size, batch size, threads, hit
// rate, error rate.
#include <fmt/format.h>

#include <set>

#include "bench/cpu/ours.h"
#include "bench/cpu/race.h"

namespace bloomline::bench {
namespace {

void sweep_filter_size(Run& run) {
  // The largest filters are not filled: no contender's time depends on the fill.
  constexpr size_t kMostKeys = 100'000'000;
  for (size_t kib = 16; kib <= (run.quick ? 32 << 10 : 8 << 20); kib *= 2) {
    const std::string name =
        kib < 1024 ? fmt::format("size/{} KiB", kib) : fmt::format("size/{} MiB", kib >> 10);
    if (!run.wants(name)) continue;
    const size_t capacity = choose_parameters({.max_bytes = kib << 10}).capacity;
    auto work = random_workload(std::min(capacity, kMostKeys));
    const Race settings{.name = name, .figures = {{"filter_bytes", kib << 10}}};
    if (kib <= 2 << 20) {
      Race with_ceilings = settings;
      with_ceilings.with_ceilings = true;
      race(run, with_ceilings, work, ours_and_boost<uint64_t>(capacity, 0.01, Field::kFastest));
      continue;
    }
    // One filter at a time, for lack of memory.
    for (const unsigned threads : std::set{1U, available_threads()}) {
      Subjects<uint64_t> alone;
      alone.push_back(std::make_unique<Ours<uint64_t>>("Bloomline", capacity, 0.01, threads));
      race(run, settings, work, alone);
    }
    if constexpr (kHasPeers) {
      Subjects<uint64_t> alone;
      enter_boost(alone, capacity, 0.01, Field::kFastest);
      race(run, settings, work, alone);
    }
  }
}

void sweep_batch_size(Run& run) {
  for (const size_t keys : {100'000, 10'000'000, 300'000'000}) {
    const std::string group = "batch/" + abbreviate(keys) + " keys";
    if (!run.wants(group) || (run.quick && keys > 100'000)) continue;
    auto work = random_workload(std::min<size_t>(keys, 2'000'000));  // Enough to time.
    Subjects<uint64_t> loops;
    loops.push_back(std::make_unique<OursKeyByKey<uint64_t>>(keys, 0.01));
    if constexpr (kHasPeers) {
      enter_inline(loops, keys, 0.01);
      enter_boost(loops, keys, 0.01, Field::kLoops);
    }
    race(run, {.name = group + ", single-key calls"}, work, loops);

    const auto subjects = ours_and_boost<uint64_t>(keys, 0.01, Field::kFastest);
    for (const size_t batch : {1, 4, 16, 128, 2048, 8000, 64'000, 1'000'000}) {
      race(run,
           {.name = group + ", " + abbreviate(batch) + " a call",
            .batch = batch,
            .figures = {{"batch", batch}}},
           work, subjects);
    }
  }
}

void sweep_rates(Run& run) {
  const size_t keys = run.quick ? 1'000'000 : 10'000'000;
  for (const int percent : {0, 100}) {
    const std::string name = fmt::format("hits/{} keys, {}% present", abbreviate(keys), percent);
    if (!run.wants(name)) continue;
    auto work = random_workload(keys, percent / 100.0);
    race(run, {.name = name, .time_adds = false}, work,
         ours_and_boost<uint64_t>(keys, 0.01, Field::kAll));
  }
  for (const size_t count : {size_t{100'000}, keys}) {
    for (const double fpr : {1e-4, 1e-6}) {
      const std::string name = fmt::format("fpr/{} keys at {:.0e}", abbreviate(count), fpr);
      if (!run.wants(name)) continue;
      auto work = random_workload(count);
      race(run, {.name = name, .fpr = fpr}, work,
           ours_and_boost<uint64_t>(count, fpr, Field::kAll));
      if (count < keys || fpr > 1e-6) continue;
      auto absent = random_workload(count, 0);
      race(run, {.name = name + ", 0% present", .fpr = fpr, .time_adds = false}, absent,
           ours_and_boost<uint64_t>(count, fpr, Field::kAll));
    }
  }
}

// The headline cases have one thread and all. This has the counts between, where there are any.
void sweep_threads(Run& run) {
  if (available_threads() <= 2) return;
  for (const size_t keys : {10'000'000, 300'000'000}) {
    const std::string name = "threads/" + abbreviate(keys) + " keys";
    if (!run.wants(name) || (run.quick && keys > 10'000'000)) continue;
    auto work = random_workload(keys);
    Subjects<uint64_t> subjects;
    for (unsigned threads = 1; threads < 2 * available_threads(); threads *= 2) {
      subjects.push_back(std::make_unique<Ours<uint64_t>>("Bloomline", keys, 0.01,
                                                          std::min(threads, available_threads())));
    }
    race(run, {.name = name}, work, subjects);
  }
}

// For the error rate against the bits for each key, with enough queries for 30 errors or more.
void sweep_accuracy(Run& run) {
  if (!run.wants("accuracy/")) return;
  constexpr size_t kKeys = 1'000'000;
  for (const double fpr : {1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6}) {
    if (run.quick && fpr < 1e-4) break;
    measure::Workload<uint64_t> work(kKeys, std::max(1e6, 30 / fpr), 0, measure::random_key);
    Subjects<uint64_t> subjects = ours_and_boost<uint64_t>(kKeys, fpr, Field::kAll);
    std::erase_if(subjects,
                  [](const auto& s) { return s->name.ends_with("loop") || s->threads > 1; });
    race(run, {.name = fmt::format("accuracy/{:.0e}", fpr), .fpr = fpr, .time_adds = false}, work,
         subjects);
  }
}

}  // namespace

void sweep_cases(Run& run) {
  sweep_batch_size(run);
  sweep_threads(run);
  sweep_rates(run);
  sweep_accuracy(run);
  sweep_filter_size(run);
}

}  // namespace bloomline::bench
