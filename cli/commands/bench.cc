#include <bloomline/errors.h>
#include <bloomline/sizing.h>
#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "cli/command.h"
#include "cli/records.h"
#include "measure/backends.h"

namespace bloomline::cli {
namespace {

// Each key and each query takes about 10 bytes of memory.
constexpr uint64_t kMostKeys = 1'000'000'000;

class Bench final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.count("--keys", keys_, "How many keys the filter holds (10M)");
    arguments.count("--queries", queries_, "How many to ask for (as many, and at least 1M)");
    arguments.rate("--fpr", fpr_, "The error rate (0.01)");
    arguments.flag("--json", json_, "Print every time as JSON");
  }

  Status run() override {
    const uint64_t keys = keys_.value_or(10'000'000);
    const uint64_t queries = queries_.value_or(std::max<uint64_t>(keys, 1'000'000));
    if (std::max(keys, queries) > kMostKeys) {
      throw ArgumentError(fmt::format("--keys and --queries can be at most {}", kMostKeys));
    }

    Output output;
    std::vector<measure::Row> rows;
    measure::compare_backends({keys, queries, fpr_.value_or(kDefaultFpr)}, [&](auto case_rows) {
      rows.insert(rows.end(), case_rows.begin(), case_rows.end());
      if (json_) return;
      std::ostringstream table;
      measure::print_table(table, case_rows);
      output.write(table.str());
    });

    std::ostringstream end;
    if (json_) {
      measure::print_json(end, "backends", rows);
    } else {
      end << "\nAll gave the same bits and answers.\n";
      for (const std::string& sentence : measure::advise(rows)) end << sentence << '\n';
    }
    output.write(end.str());
    return Status::kSuccess;
  }

 private:
  std::optional<uint64_t> keys_;
  std::optional<uint64_t> queries_;
  std::optional<double> fpr_;
  bool json_ = false;
};

const Registration<Bench> kBench({
    .name = "bench",
    .summary = "Time every backend on this machine, and say which suits your sizes",
    .details =
        R"(Times the scalar reference, each SIMD target, all threads and the GPU, if there is one, on
random 64-bit keys, and checks that they agree. Half of the queries are present.

Examples:
  bloomline bench
  bloomline bench --keys 300M --fpr 1e-4 --json)",
});

}  // namespace
}  // namespace bloomline::cli
