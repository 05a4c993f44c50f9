// Times the blocklist beside SQLite alone and std::unordered_set, on one thread.

#include <fmt/format.h>
#include <sqlite3.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <exception>
#include <filesystem>
#include <functional>
#include <random>
#include <span>
#include <stdexcept>
#include <string>
#include <unordered_set>
#include <vector>

#include "examples/blocklist/blocklist.h"
#include "examples/blocklist/host.h"
#include "examples/sql.h"

namespace examples {
namespace {

constexpr size_t kListed = 1'000'000;
constexpr size_t kLookups = 1'000'000;
constexpr size_t kBatchSize = 1000;
constexpr size_t kTurns = 3;

using Strings = std::vector<std::string>;
using Batch = std::span<const std::string>;

struct Contender {
  const char* name;
  std::function<size_t(Batch)> count_blocked;
  std::function<size_t()> bytes;
  std::vector<double> host_seconds{}, url_seconds{};
};

// Listed and clean hosts look alike, and fall between each other in SQLite's index.
std::string host_number(uint64_t number) {
  return fmt::format("www.{:x}.example", bloomline::spec::mix(number + 1) >> 8);
}

template <class Test>
auto one_by_one(Test is_blocked) {
  return [=](Batch hosts) -> size_t { return std::ranges::count_if(hosts, is_blocked); };
}

double time_lookups(const Contender& contender, Batch traffic, bool parse) {
  const auto start = std::chrono::steady_clock::now();
  size_t blocked = 0;
  Strings parsed(kBatchSize);
  for (size_t first = 0; first < traffic.size(); first += kBatchSize) {
    const Batch batch = traffic.subspan(first, kBatchSize);
    for (size_t i = 0; parse && i < kBatchSize; ++i) parsed[i] = host_of(batch[i]).value();
    blocked += contender.count_blocked(parse ? parsed : batch);
  }
  if (blocked != kLookups / 100) throw std::logic_error(fmt::format("{} is wrong", contender.name));
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double median_rate(std::vector<double> seconds) {
  std::ranges::sort(seconds);
  return kLookups / seconds[seconds.size() / 2];
}

// Nodes, buckets and characters. The allocator's own overhead comes on top.
size_t bytes_of(const std::unordered_set<std::string>& set) {
  size_t bytes = set.bucket_count() * sizeof(void*);
  for (const std::string& host : set)
    bytes += 2 * sizeof(void*) + sizeof(std::string) + host.size();
  return bytes;
}

size_t cache_bytes(const SQLite::Database& database) {
  int bytes = 0;
  int peak = 0;
  sqlite3_db_status(database.getHandle(), SQLITE_DBSTATUS_CACHE_USED, &bytes, &peak, 0);
  return bytes;
}

void compare(const std::filesystem::path& path) {
  if (std::filesystem::exists(path)) throw bloomline::FileError("create", path, EEXIST);
  Strings listed;
  for (size_t i = 0; i < kListed; ++i) listed.push_back(host_number(i));
  std::ranges::sort(listed);
  Blocklist(path).add_hosts(listed);

  std::mt19937_64 random(1);
  Strings hosts;
  Strings urls;
  for (size_t i = 0; i < kLookups; ++i) {
    hosts.push_back(host_number(i % 100 == 0 ? random() % kListed : kListed + i));
    urls.push_back(fmt::format("https://{}/articles/{}?page=2", hosts.back(), i));
  }

  Blocklist blocklist(path, Blocklist::Access::kRead);
  const std::unordered_set<std::string> set(listed.begin(), listed.end());
  // SQLite at its best: all of the table in its cache, and no lock or transaction for each query.
  SQLite::Database database(path, SQLite::OPEN_READONLY | SQLite::OPEN_NOMUTEX);
  database.exec("PRAGMA cache_size = -1000000; BEGIN");
  SQLite::Statement select(database, "SELECT NULL FROM hosts WHERE name = ?");

  const auto blocklist_bytes = [&] {
    return blocklist.filter().size_bytes() + sqlite3_memory_used() - cache_bytes(database);
  };
  std::vector<Contender> contenders{
      {"SQLite alone", one_by_one([&](const auto& host) { return run(select, host).has_value(); }),
       [&] { return cache_bytes(database); }},
      {"std::unordered_set", one_by_one([&](const auto& host) { return set.contains(host); }),
       [&] { return bytes_of(set); }},
      {"Blocklist, singly", one_by_one([&](const auto& host) {
         return blocklist.check_host(host) == Verdict::kBlocked;
       }),
       blocklist_bytes},
      {"Blocklist, in batches",
       [&](Batch batch) {
         return std::ranges::count(blocklist.check_hosts(batch), Verdict::kBlocked);
       },
       blocklist_bytes}};

  for (size_t turn = 0; turn < kTurns; ++turn) {
    for (Contender& contender : contenders) {
      contender.host_seconds.push_back(time_lookups(contender, hosts, false));
      contender.url_seconds.push_back(time_lookups(contender, urls, true));
    }
  }

  fmt::print("{} hosts listed; {} lookups, 99% of them clean; one thread\n", kListed, kLookups);
  fmt::print("{:<22}{:>20}{:>20}{:>10}\n", "", "million hosts/s", "million URLs/s", "MB");
  for (const Contender& contender : contenders) {
    const double host_rate = median_rate(contender.host_seconds);
    const double url_rate = median_rate(contender.url_seconds);
    fmt::print("{:<22}{:>12.2f} ({:4.1f}x){:>12.2f} ({:4.1f}x){:>10.1f}\n", contender.name,
               host_rate / 1e6, host_rate / median_rate(contenders[0].host_seconds), url_rate / 1e6,
               url_rate / median_rate(contenders[0].url_seconds), contender.bytes() / 1e6);
  }
}

}  // namespace
}  // namespace examples

int main(int argc, char** argv) try {
  if (argc != 2) throw std::invalid_argument("give the name of a new database");
  examples::compare(argv[1]);
} catch (const std::exception& error) {
  std::fprintf(stderr, "blocklist_compare: %s\n", error.what());
  return 1;
}
