// The CPU backend beside its peers and the machine's ceilings. scripts/bench builds and runs this.
#include <bloomline/machine.h>

#include <CLI/CLI.hpp>
#include <fstream>
#include <iostream>

#include "bench/cpu/run.h"
#include "bench/cpu/subject.h"

namespace bloomline::bench {

void Run::compare(const std::string& case_name, size_t keys,
                  std::span<const measure::Contender> contenders, const measure::Figures& figures) {
  const int turns = quick || keys > 30'000'000 ? 3 : 7;
  const std::vector results = measure::time_in_turns(case_name, keys, contenders, turns, figures);
  measure::print_table(std::cout, results);
  rows.insert(rows.end(), results.begin(), results.end());
}

std::string abbreviate(size_t count) {
  if (count % 1'000'000 == 0) return std::to_string(count / 1'000'000) + "M";
  return count % 1000 == 0 ? std::to_string(count / 1000) + "k" : std::to_string(count);
}

}  // namespace bloomline::bench

int main(int argc, char** argv) try {
  namespace bench = bloomline::bench;
  bench::Run run;
  std::string json;
  CLI::App app("Times the CPU backend beside its peers.");
  app.add_flag("--quick", run.quick, "Small inputs, few repeats");
  app.add_option("--only", run.only, "Run the groups of cases whose name has this text");
  app.add_option("--json", json, "Write the rows to this file");
  CLI11_PARSE(app, argc, argv);

  std::cout << "Time for each key, on " << bloomline::simd_target()
            << (bench::kHasPeers ? "\n" : ", without peers\n");
  // The sweeps come last, so that their 8 GiB filters cannot disturb other cases.
  for (const auto cases : {bench::headline_cases, bench::key_type_cases, bench::result_form_cases,
                           bench::skew_cases, bench::whole_filter_cases, bench::sweep_cases}) {
    cases(run);
  }
  if (run.rows.empty()) throw std::runtime_error("no group of cases has that text in its name");
  if (!json.empty()) {
    std::ofstream file;
    file.exceptions(std::ios::failbit | std::ios::badbit);
    file.open(json);
    bloomline::measure::print_json(file, "cpu", run.rows);
    file.close();
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << "benchmark failed: " << error.what() << '\n';
  return 1;
}
