#include "measure/backends.h"

#include <bloomline/bloomline.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <optional>
#include <stdexcept>

#include "measure/workload.h"

#ifdef BLOOMLINE_WITH_CUDA
#include <bloomline/cuda.h>
#endif

namespace bloomline::measure {
namespace {

constexpr std::string_view kGpuHostKeys = "GPU, keys on the host";
constexpr std::string_view kGpuDeviceKeys = "GPU, keys on the device";

// One backend with its filter. `query(n)` answers the first n queries.
struct Backend {
  std::string name;
  unsigned threads;
  std::function<void()> select;
  std::function<void()> clear;
  std::function<void()> add;
  std::function<void(size_t)> query;
  std::function<bool(std::span<const Line>)> has_lines;
  // Leaves the last answers in the workload's `hits`.
  std::function<void()> fetch_hits = [] {};
};

bool equal(std::span<const Line> left, std::span<const Line> right) {
  return std::memcmp(left.data(), right.data(), left.size_bytes()) == 0;
}

Backend reference_backend(Workload<uint64_t>& work, const Shape& shape, std::span<Line> lines) {
  return {"scalar reference",
          1,
          [] {},
          [=] { std::ranges::fill(lines, Line{}); },
          [=, &work] {
            for (const uint64_t key : work.keys) {
              spec::add(lines.data(), shape, spec::hash(key, shape.seed));
            }
          },
          [=, &work](size_t count) {
            for (size_t i = 0; i < count; ++i) {
              work.hits[i] =
                  spec::contains(lines.data(), shape, spec::hash(work.queries[i], shape.seed));
            }
          },
          [=](std::span<const Line> expected) { return equal(lines, expected); }};
}

Backend cpu_backend(Workload<uint64_t>& work, Filter& filter, std::string_view target,
                    unsigned threads) {
  return {fmt::format("CPU, {}", target),
          threads,
          [=] { set_simd_target(target); },
          [&] { filter.clear(); },
          [&, threads] { filter.add(work.keys, {.threads = threads}); },
          [&, threads](size_t count) {
            filter.contains(std::span(work.queries).first(count), work.hits, {.threads = threads});
          },
          [&](std::span<const Line> expected) { return equal(filter.lines(), expected); }};
}

std::vector<Backend> gpu_backends([[maybe_unused]] Workload<uint64_t>& work,
                                  [[maybe_unused]] const Parameters& parameters) {
#ifdef BLOOMLINE_WITH_CUDA
  if (!cuda::available()) return {};
  struct Card {
    cuda::DeviceFilter filter;
    cuda::DeviceArray<uint64_t> keys;
    cuda::DeviceArray<uint64_t> queries;
    cuda::DeviceArray<uint8_t> hits;
  };
  const auto card = std::make_shared<Card>(
      Card{cuda::DeviceFilter::like(parameters), cuda::DeviceArray<uint64_t>::from_host(work.keys),
           cuda::DeviceArray<uint64_t>::from_host(work.queries),
           cuda::DeviceArray<uint8_t>(work.hits.size())});
  const Backend host{std::string(kGpuHostKeys),
                     available_threads(),
                     [] {},
                     [=] { card->filter.clear(), card->filter.synchronize(); },
                     [=, &work] { card->filter.add(work.keys); },
                     [=, &work](size_t count) {
                       card->filter.contains(std::span(work.queries).first(count), work.hits);
                     },
                     [=](std::span<const Line> expected) {
                       return equal(card->filter.to_filter().lines(), expected);
                     }};

  Backend device = host;
  device.name = kGpuDeviceKeys;
  device.threads = 1;
  device.add = [=] { card->filter.add(card->keys), card->filter.synchronize(); };
  device.query = [=](size_t count) {
    const cuda::DeviceSpan<const uint64_t> queries(card->queries.data().get(), count);
    card->filter.contains(queries, card->hits);
    card->filter.synchronize();
  };
  device.fetch_hits = [=, &work] {
    work.hits = card->hits.to_host();
    // Clear the answers, so that a next run that writes none fails its check.
    card->hits = cuda::DeviceArray<uint8_t>::from_host(std::vector<uint8_t>(work.hits.size()));
  };
  return {host, device};
#else
  return {};
#endif
}

// A long run averages out noise by itself.
int turns_for(size_t keys) { return keys > 50'000'000 ? 1 : 5; }

void expect_agreement(bool agrees) {
  if (!agrees) throw std::runtime_error("it disagrees with the scalar reference");
}

// The least batch from which `gpu` beats the CPU at every larger size that was timed.
std::optional<size_t> break_even(std::span<const Row> rows, std::string_view gpu) {
  std::optional<size_t> batch;
  double cpu_time = 0;
  for (const Row& row : rows) {
    if (!row.figures.contains("batch")) continue;
    if (row.contender.starts_with("CPU")) cpu_time = row.nanoseconds_per_key();
    if (row.contender != gpu) continue;
    batch = row.nanoseconds_per_key() < cpu_time ? std::optional(batch.value_or(row.keys))
                                                 : std::nullopt;
  }
  return batch;
}

}  // namespace

void compare_backends(const Trial& trial, const std::function<void(std::span<const Row>)>& report) {
  Filter filter({.capacity = trial.keys, .fpr = trial.fpr});
  Workload<uint64_t> work(trial.keys, trial.queries, 0.5, random_key);

  const Memory reference_lines(filter.size_bytes());
  std::vector backends{reference_backend(work, filter.shape(), reference_lines.as<Line>())};
  backends[0].add();
  backends[0].query(trial.queries);
  const std::vector<uint8_t> expected_hits = work.hits;
  const Figures accuracy = work.truth.check(expected_hits, filter.size_bytes(), trial.fpr);

  // The default SIMD target runs last, so that it is the one still selected afterwards.
  const std::string_view usual = simd_target();
  for (const std::string_view target : simd_targets()) {
    if (target != usual)
      backends.insert(backends.begin() + 1, cpu_backend(work, filter, target, 1));
  }
  backends.push_back(cpu_backend(work, filter, usual, 1));
  if (available_threads() > 1)
    backends.push_back(cpu_backend(work, filter, usual, available_threads()));
  const size_t default_cpu = backends.size() - 1;
  std::ranges::move(gpu_backends(work, filter.parameters()), back_inserter(backends));

  std::vector<Contender> adds;
  for (const Backend& backend : backends) {
    adds.push_back({backend.name, Role::kOurs, backend.threads,
                    [&] { backend.select(), backend.clear(); }, backend.add,
                    [&] {
                      expect_agreement(backend.has_lines(reference_lines.as<Line>()));
                      return Figures();
                    }});
  }
  report(time_in_turns("add", trial.keys, adds, turns_for(trial.keys)));

  const auto time_queries = [&](const std::string& name, std::span<const Backend> entrants,
                                size_t count, const Figures& figures) {
    const auto hits = [&, count] { return std::span(work.hits).first(count); };
    std::vector<Contender> queries;
    for (const Backend& backend : entrants) {
      queries.push_back(
          {backend.name, Role::kOurs, backend.threads,
           [&] { backend.select(), std::ranges::fill(hits(), 0); }, [&] { backend.query(count); },
           [&] {
             backend.fetch_hits();
             expect_agreement(std::ranges::equal(hits(), std::span(expected_hits).first(count)));
             return Figures();
           }});
    }
    report(time_in_turns(name, count, queries, turns_for(count), figures));
  };
  time_queries("query", backends, trial.queries, accuracy);

  const std::span rivals = std::span(backends).subspan(default_cpu);
  for (size_t batch = 1000; rivals.size() > 1 && batch <= trial.queries; batch *= 10) {
    time_queries(fmt::format("query, {} a call", batch), rivals, batch, {{"batch", batch}});
  }
}

std::vector<std::string> advise(std::span<const Row> rows) {
  std::vector<std::string> advice;
  for (const std::string_view job : {"add", "query"}) {
    const Row* best = nullptr;
    for (const Row& row : rows) {
      if (row.case_name != job || row.contender == kGpuDeviceKeys) continue;
      if (best == nullptr || row.nanoseconds_per_key() < best->nanoseconds_per_key()) best = &row;
    }
    if (best == nullptr) continue;
    advice.push_back(fmt::format(
        "The fastest {} of keys in host memory: {} ({} thread{}), at {:.0f} million keys a second.",
        job, best->contender, best->threads, best->threads == 1 ? "" : "s",
        1e3 / best->nanoseconds_per_key()));
  }

  if (std::ranges::none_of(rows, [](const Row& row) { return row.contender == kGpuHostKeys; })) {
    advice.emplace_back(
        "No GPU was timed: this build has no CUDA backend, or this machine no card.");
    return advice;
  }
  for (const std::string_view gpu : {kGpuHostKeys, kGpuDeviceKeys}) {
    const std::optional<size_t> batch = break_even(rows, gpu);
    advice.push_back(
        batch ? fmt::format("{}: faster than the CPU from {} queries a call.", gpu, *batch)
              : fmt::format("{}: not faster than the CPU at the largest batch timed.", gpu));
  }
  return advice;
}

}  // namespace bloomline::measure
