#include "measure/report.h"

#include <fmt/format.h>
#include <fmt/ostream.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <iomanip>

namespace bloomline::measure {

double Contender::time_once() const {
  prepare();
  const auto start = std::chrono::steady_clock::now();
  run();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

Figures Contender::checked_figures() const {
  try {
    return check();
  } catch (const std::exception& error) {
    throw std::runtime_error(name + ": " + error.what());
  }
}

double Row::nanoseconds_per_key() const {
  std::vector<double> sorted = seconds;
  std::ranges::sort(sorted);
  const double median = (sorted.at((sorted.size() - 1) / 2) + sorted.at(sorted.size() / 2)) / 2;
  return median * 1e9 / static_cast<double>(keys);
}

std::vector<Row> time_in_turns(const std::string& case_name, size_t keys,
                               std::span<const Contender> contenders, int turns,
                               const Figures& figures) {
  // A short run is repeated within its turn. Otherwise cold caches and the cost of reading the
  // clock would be most of its time.
  constexpr double kLeastSeconds = 0.01;
  constexpr int kMostRuns = 1000;
  std::vector<Row> rows;
  for (const Contender& contender : contenders) {
    rows.push_back(
        {case_name, contender.name, contender.role, contender.threads, keys, {}, figures});
  }
  for (int turn = 0; turn < turns; ++turn) {
    for (size_t i = 0; i < rows.size(); ++i) {
      double seconds = 0;
      int runs = 0;
      for (; seconds < kLeastSeconds && runs < kMostRuns; ++runs) {
        seconds += contenders[i].time_once();
      }
      rows[i].seconds.push_back(seconds / runs);
      rows[i].figures.merge(contenders[i].checked_figures());
    }
  }
  return rows;
}

void print_table(std::ostream& out, std::span<const Row> rows) {
  double peer = HUGE_VAL;
  double ceiling = 0;
  size_t width = 0;
  for (const Row& row : rows) {
    width = std::max(width, row.contender.size());
    if (row.role == Role::kPeer) peer = std::min(peer, row.nanoseconds_per_key());
    if (row.role == Role::kCeiling) ceiling = std::max(ceiling, row.nanoseconds_per_key());
  }
  fmt::print(out, "{}\n", rows.front().case_name);
  for (const Row& row : rows) {
    const double time = row.nanoseconds_per_key();
    std::string line =
        fmt::format("  {:<{}}{:>3} thread{}{:>#9.3g} ns{:>8.0f} M keys/s", row.contender, width + 1,
                    row.threads, row.threads == 1 ? ' ' : 's', time, 1e3 / time);
    if (row.figures.contains("fpr")) {
      line += fmt::format("  {:>9.3g}% errors  {:>5.1f} bits/key", 100 * row.figures.at("fpr"),
                          row.figures.at("bits_per_key"));
    }
    if (row.role == Role::kOurs) {
      if (peer < HUGE_VAL) line += fmt::format("  {:.2f}x the fastest peer", peer / time);
      if (ceiling > 0) line += fmt::format("  {:.0f}% of the ceiling", 100 * ceiling / time);
    }
    out << line << '\n';
  }
  out.flush();
}

void print_json(std::ostream& out, const std::string& suite, std::span<const Row> rows) {
  constexpr std::array kRoles{"ours", "peer", "ceiling"};
  out << R"({"suite": )" << std::quoted(suite) << R"(, "rows": [)";
  for (const Row& row : rows) {
    std::vector<std::string> figures;
    for (const auto& [name, value] : row.figures) {
      figures.push_back(fmt::format(R"("{}": {})", name, value));
    }
    out << (&row == rows.data() ? "\n" : ",\n") << R"({"case": )" << std::quoted(row.case_name)
        << R"(, "contender": )" << std::quoted(row.contender);
    fmt::print(out,
               R"(, "role": "{}", "threads": {}, "keys": {}, "seconds": [{:.4g}], )"
               R"("figures": {{{}}}}})",
               kRoles.at(static_cast<size_t>(row.role)), row.threads, row.keys,
               fmt::join(row.seconds, ", "), fmt::join(figures, ", "));
  }
  out << "\n]}\n";
}

}  // namespace bloomline::measure
