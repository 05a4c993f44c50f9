// Serves the same load without the guard and with it, and checks every answer.

#include <fmt/format.h>

#include <atomic>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <filesystem>
#include <future>
#include <optional>
#include <random>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "examples/cache_guard/store.h"

namespace examples {
namespace {

constexpr size_t kRows = 20'000;
constexpr size_t kPopularRows = 2'000;
constexpr size_t kThreads = 4;
constexpr size_t kRequestsPerThread = 125'000;
constexpr size_t kRequestsPerWrite = 100;

using Get = std::optional<std::string> (Session::*)(const std::string&);

struct Totals {
  std::atomic<uint64_t> redis_calls, database_queries, absent, absent_stopped;
};

std::string value_of(const std::string& key) { return "the value of " + key; }

// Nine requests in ten are for keys that never existed. Now and then the thread writes a row, asks
// for it at once, and deletes the one that it wrote before.
void serve(Store& store, Get get, size_t thread, Totals& totals) {
  Session session(store);
  std::mt19937_64 random(thread);
  std::string last_written = "nothing";
  uint64_t absent = 0;
  uint64_t absent_stopped = 0;
  for (size_t i = 0; i < kRequestsPerThread; ++i) {
    const bool exists = i % 10 == 0;
    std::string key =
        fmt::format("user:{}", exists ? random() % kPopularRows : kRows + random() / 2);
    if (i % kRequestsPerWrite == 0) {
      key = fmt::format("order:{}:{}", thread, i);
      session.put(key, value_of(key));
      session.erase(std::exchange(last_written, key));
    }

    const uint64_t cost_before = session.redis_calls() + session.database_queries();
    if ((session.*get)(key) != (exists ? std::optional(value_of(key)) : std::nullopt)) {
      throw std::logic_error("wrong answer for " + key);
    }
    if (!exists) {
      ++absent;
      if (session.redis_calls() + session.database_queries() == cost_before) ++absent_stopped;
    }
  }
  session.erase(last_written);
  totals.redis_calls += session.redis_calls();
  totals.database_queries += session.database_queries();
  totals.absent += absent;
  totals.absent_stopped += absent_stopped;
}

void measure(const char* name, Store store, Get get) {
  Totals totals;
  const auto start = std::chrono::steady_clock::now();
  std::vector<std::future<void>> threads;
  for (size_t i = 0; i < kThreads; ++i) {
    threads.push_back(std::async(std::launch::async, [&, i] { serve(store, get, i, totals); }));
  }
  for (std::future<void>& thread : threads) thread.get();
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;

  fmt::print("{:<14}{:>12}{:>18}{:>15.2f}%{:>12.0f}{:>10}\n", name, totals.redis_calls.load(),
             totals.database_queries.load(), 100.0 * totals.absent_stopped / totals.absent,
             kThreads * kRequestsPerThread / elapsed.count(), store.guard().rebuilds());
}

void write_rows(Store store) {
  Session session(store);
  for (size_t i = 0; i < kRows; ++i) {
    const std::string key = fmt::format("user:{}", i);
    session.put(key, value_of(key));
  }
}

void compare(const std::filesystem::path& path, uint16_t redis_port) {
  if (std::filesystem::exists(path)) throw bloomline::FileError("create", path, EEXIST);
  const auto open = [&] { return Store(path, redis_port, Durability::kScratch); };
  write_rows(open());
  fmt::print("{} rows; {} requests on {} threads, 90% of them for absent keys\n", kRows,
             kThreads * kRequestsPerThread, kThreads);
  fmt::print("{:<14}{:>12}{:>18}{:>16}{:>12}{:>10}\n", "", "Redis calls", "database queries",
             "absent stopped", "requests/s", "rebuilds");
  // Each store has an epoch of its own, so both start with a cold cache.
  measure("without guard", open(), &Session::get_unguarded);
  measure("with guard", open(), &Session::get);
}

}  // namespace
}  // namespace examples

int main(int argc, char** argv) try {
  const char* port_text = std::getenv("REDIS_PORT");
  const long port = port_text == nullptr ? 0 : std::strtol(port_text, nullptr, 10);
  if (argc != 2 || port < 1 || port > UINT16_MAX) {
    throw std::invalid_argument("usage: with-redis cache_guard NEW_DATABASE");
  }
  examples::compare(argv[1], port);
} catch (const std::exception& error) {
  std::fprintf(stderr, "cache_guard: %s\n", error.what());
  return 1;
}
