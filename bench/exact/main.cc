// Times `Set` beside Boost's, and `isin` and `duplicated` alone. scripts/bench builds and runs
// this.
#include <CLI/CLI.hpp>
#include <fstream>
#include <iostream>

#include "bench/exact/cases.h"

int main(int argc, char** argv) try {
  bloomline::bench::ExactRun run;
  std::string json_path;
  CLI::App app("Times the exact calls, and races Set against boost::unordered_flat_set.");
  app.add_flag_callback(
      "--quick", [&] { run.scale = 0.05; }, "Small inputs");
  app.add_option("--scale", run.scale, "Multiply the sizes of the large inputs by this");
  app.add_option("--turns", run.turns, "Time each contender this often");
  app.add_option("--only", run.only, "Run the cases whose name matches this regular expression");
  app.add_option("--json", json_path, "Write the rows to this file");
  CLI11_PARSE(app, argc, argv);

  bloomline::bench::exact_cases(run);
  if (json_path.empty()) return 0;
  std::ofstream json(json_path);
  bloomline::measure::print_json(json, "set", run.rows);
  if (!json.flush()) throw std::runtime_error("cannot write " + json_path);
} catch (const std::exception& error) {
  std::cerr << "exact_bench: " << error.what() << '\n';
  return 1;
}
