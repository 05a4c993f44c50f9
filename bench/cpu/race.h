// The basic case: every subject adds a workload's keys, then answers its queries.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "bench/cpu/ceilings.h"
#include "bench/cpu/run.h"
#include "bench/cpu/subject.h"
#include "measure/workload.h"

namespace bloomline::bench {

struct Race {
  std::string name;
  double fpr = 0.01;
  /// Keys for each call.
  size_t batch = SIZE_MAX;
  bool time_adds = true;
  bool with_ceilings = false;
  measure::Figures figures = {};
};

template <class Key>
void race(Run& run, const Race& race, measure::Workload<Key>& work, const Subjects<Key>& subjects) {
  const auto in_batches = [&](std::span<const Key> keys, const auto& call) {
    for (size_t first = 0, count = 0; first < keys.size(); first += count) {
      count = std::min(race.batch, keys.size() - first);
      call(keys.subspan(first, count), first);
    }
  };

  std::vector<measure::Contender> adds;
  std::vector<measure::Contender> queries;
  for (const auto& owner : subjects) {
    Subject<Key>* subject = owner.get();
    const auto add = [&, subject] {
      in_batches(work.keys, [&](auto keys, size_t /*first*/) { subject->add(keys); });
    };
    const auto query = [&, subject] {
      in_batches(work.queries, [&](auto keys, size_t first) {
        subject->contains(keys, {work.hits.data() + first, keys.size()});
      });
    };
    const auto check_query = [&, subject] {
      measure::Figures figures = work.truth.check(work.hits, subject->size_bytes(), race.fpr);
      std::ranges::fill(work.hits, 0);  // So that no subject can pass on another's answers.
      return figures;
    };
    // The queries that follow check what the last add left.
    adds.push_back({subject->name, subject->role, subject->threads,
                    [=] {
                      subject->prepare();
                      subject->clear();
                    },
                    add});
    queries.push_back({subject->name, subject->role, subject->threads, [=] { subject->prepare(); },
                       query, check_query});
    if (!race.time_adds) add();
  }

  const auto compare = [&](const char* job, const std::vector<Key>& keys, auto& contenders) {
    if constexpr (std::is_same_v<Key, uint64_t>) {
      if (race.with_ceilings) {
        std::ranges::move(ceilings(keys, subjects[0]->size_bytes()), back_inserter(contenders));
      }
    }
    run.compare(race.name + job, keys.size(), contenders, race.figures);
    contenders.clear();
  };
  if (race.time_adds) compare(": add", work.keys, adds);
  compare(": query", work.queries, queries);
}

/// Random 64-bit keys, with enough queries to time and half of them present.
inline measure::Workload<uint64_t> random_workload(size_t keys, double hit_rate = 0.5) {
  return {keys, std::clamp<size_t>(keys, 1'000'000, 100'000'000), hit_rate,
          [](uint64_t id) { return measure::random_key(id); }};
}

}  // namespace bloomline::bench
