// A growing filter against a fixed one of the right capacity, on 64-bit integers.
//
//   growing_bench FPR THREADS BATCH KEYS...
//
// prints a row for each number of keys, and fails if one misses a target.

#include <bloomline/bloomline.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <exception>
#include <numeric>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

constexpr double kMostMemory = 4;
constexpr double kMostTime = 6;
constexpr size_t kQueries = 8'000'000;

struct Result {
  double add_nanoseconds = 1e9;  // For each key, with the filter's allocation.
  double query_nanoseconds = 1e9;
  double fpr = 0;
  double bytes = 0;
};

template <class Work>
double nanoseconds_of(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count();
}

// The time that `call` takes for each of `count` integers from `first` on, a batch at a time.
template <class Call>
double time_batches(uint64_t first, size_t count, std::vector<uint64_t>& batch, const Call& call) {
  double nanoseconds = 0;
  for (size_t done = 0; done < count; done += batch.size()) {
    const std::span keys = std::span(batch).first(std::min(batch.size(), count - done));
    std::iota(keys.begin(), keys.end(), first + done);
    nanoseconds += nanoseconds_of([&] { call(keys); });
  }
  return nanoseconds / static_cast<double>(count);
}

// Fills a new filter and queries it for absent keys, which no stage can answer early. Keeps the
// best times in `result`.
template <class Filter, class Need>
void measure(const Need& need, size_t keys, size_t batch_size, const bloomline::Options& options,
             Result& result) {
  std::vector<uint64_t> batch(batch_size);
  std::vector<uint8_t> hits(batch_size);
  std::optional<Filter> filter;
  const double add = time_batches(0, keys, batch, [&](const auto& some) {
    if (!filter) filter.emplace(need);
    filter->add(some, options);
  });
  size_t errors = 0;
  const double query = time_batches(keys, kQueries, batch, [&](const auto& some) {
    errors += filter->contains(some, hits, options);
  });
  result = {std::min(add, result.add_nanoseconds), std::min(query, result.query_nanoseconds),
            static_cast<double>(errors) / kQueries, static_cast<double>(filter->size_bytes())};
}

// Returns whether the targets are met.
bool compare(double fpr, size_t keys, size_t batch_size, const bloomline::Options& options) {
  Result fixed;
  Result growing;
  for (int turn = 0; turn < (keys < 100'000'000 ? 5 : 2); ++turn) {
    measure<bloomline::Filter>(bloomline::Sizing{.capacity = keys, .fpr = fpr}, keys, batch_size,
                               options, fixed);
    measure<bloomline::GrowingFilter>(bloomline::Growth{.fpr = fpr}, keys, batch_size, options,
                                      growing);
  }
  const double memory = growing.bytes / fixed.bytes;
  const double add = growing.add_nanoseconds / fixed.add_nanoseconds;
  const double query = growing.query_nanoseconds / fixed.query_nanoseconds;
  const bool is_met =
      growing.fpr <= fpr &&
      (keys < 1'000'000 || (memory <= kMostMemory && std::max(add, query) <= kMostTime));
  std::printf("| %zu | %.2g%% | %.1f MB, %.1fx | %.1f ns, %.1fx | %.1f ns, %.1fx |%s\n", keys,
              100 * growing.fpr, growing.bytes / 1e6, memory, growing.add_nanoseconds, add,
              growing.query_nanoseconds, query, is_met ? "" : " target missed");
  return is_met;
}

}  // namespace

int main(int argc, char** argv) try {
  const auto number = [&](int at) { return static_cast<size_t>(std::stod(argv[at])); };
  if (argc < 5 || number(3) == 0) throw std::invalid_argument("give FPR THREADS BATCH KEYS...");
  std::puts("| Keys | Error rate | Memory | Add | Query |\n|---|---|---|---|---|");
  bool is_met = true;
  for (int at = 4; at < argc; ++at) {
    is_met &= compare(std::stod(argv[1]), number(at), number(3),
                      {.threads = static_cast<unsigned>(number(2))});
  }
  return is_met ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "growing_bench: %s\n", error.what());
  return 2;
}
