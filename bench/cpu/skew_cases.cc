// Keys that would defeat partitioning, beside the direct path forced.
#include <cmath>

#include "bench/cpu/ours.h"
#include "bench/cpu/race.h"
#include "cpu/kernels.h"
#include "cpu/strategies.h"

namespace bloomline::bench {
namespace {

using measure::random_key;

void compare_with_direct(Run& run, const std::string& name, const Filter& empty,
                         const std::vector<uint64_t>& values) {
  const Keys keys(values);
  Storage storage = empty.storage();
  Filter filter = empty;
  std::vector<uint8_t> hits(values.size());
  size_t found = 0;
  const auto direct = [&](cpu::Operation operation) {
    const cpu::Job job{operation,
                       storage.writable_lines().data(),
                       filter.shape(),
                       &keys,
                       {bloomline::Answers::Form::kFlags, hits.data()}};
    found = cpu::run(job, {.lookahead = cpu::kMaxLookahead});
  };
  const auto check = [&] {
    if (found != values.size()) throw std::runtime_error("a key that was added was not found");
    return measure::Figures();
  };
  const unsigned all = available_threads();
  const auto ours = measure::Role::kOurs;
  const auto ceiling = measure::Role::kCeiling;
  const auto nothing = [] {};
  run.compare(name + ": add", values.size(),
              std::array<measure::Contender, 3>{{
                  {"Bloomline", ours, 1, nothing, [&] { filter.add(keys, {.threads = 1}); }},
                  {"Bloomline", ours, all, nothing, [&] { filter.add(keys); }},
                  {"Direct path", ceiling, 1, nothing, [&] { direct(cpu::Operation::kAdd); }},
              }});
  run.compare(
      name + ": query", values.size(),
      std::array<measure::Contender, 3>{{
          {"Bloomline", ours, 1, nothing,
           [&] { found = filter.contains(keys, hits, {.threads = 1}); }, check},
          {"Bloomline", ours, all, nothing, [&] { found = filter.contains(keys, hits); }, check},
          {"Direct path", ceiling, 1, nothing, [&] { direct(cpu::Operation::kContains); }, check},
      }});
}

}  // namespace

void skew_cases(Run& run) {
  if (run.quick || !run.wants("skew/")) return;
  constexpr size_t kKeys = 40'000'000;
  const Filter empty({.capacity = 300'000'000});
  const auto skewed = [&](const char* name, const auto& make_key) {
    std::vector<uint64_t> keys(kKeys);
    for (size_t i = 0; i < kKeys; ++i) keys[i] = make_key(i);
    compare_with_direct(run, std::string("skew/") + name, empty, keys);
  };

  skewed("one key repeated", [](size_t /*i*/) { return 7; });
  skewed("sorted", [](size_t i) { return i; });
  skewed("sorted, each 20 times", [](size_t i) { return i / 20; });
  skewed("Zipf", [](size_t i) {
    return static_cast<uint64_t>(std::exp2(28 * static_cast<double>(random_key(i)) * 0x1p-64));
  });
  std::vector<uint64_t> crowded;
  for (uint64_t key = 0; crowded.size() < 1'000'000; ++key) {
    if (spec::hash(key, 0) >> 56 == 0) crowded.push_back(key);
  }
  skewed("all in one slice", [&](size_t i) { return crowded[i % crowded.size()]; });
}

}  // namespace bloomline::bench
