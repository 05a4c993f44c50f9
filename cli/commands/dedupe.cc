#include <bloomline/errors.h>
#include <bloomline/filter.h>
#include <fmt/core.h>

#include "cli/command.h"
#include "cli/exact/exact.h"
#include "cli/options.h"
#include "cli/records.h"

namespace bloomline::cli {
namespace {

// A false positive here loses a record, so the default is far stricter than a query's.
constexpr double kApproximateFpr = 1e-6;
constexpr uint64_t kApproximateCapacity = 10'000'000;

class Dedupe final : public Command {
 public:
  void declare(Arguments& arguments) override {
    declare_output(arguments, output_path_);
    memory_.declare(arguments);
    const Argument approximate = arguments.flag(
        "--approximate", approximate_, "Stream in one pass, at the risk of losing a few records");
    arguments.count("--capacity", capacity_, "The distinct keys to make room for (default: 10M)")
        .needs(approximate);
    arguments.rate("--fpr", fpr_, "The share of new records that may be lost (default: 1e-6)")
        .needs(approximate);
    input_.declare(arguments);
  }

  Status run() override {
    Output output(output_path_, progress_bar());
    if (approximate_) {
      stream(output);
    } else {
      const Budget budget(memory_.options(input_), input_.options());
      Input input(input_.options(), budget.limits, progress_bar());
      print_first_records(input, budget, output);
    }
    output.commit();
    return Status::kSuccess;
  }

 private:
  void stream(const Output& output) const {
    const Parameters parameters = choose_parameters({
        .capacity = capacity_.value_or(kApproximateCapacity),
        .fpr = fpr_.value_or(kApproximateFpr),
    });
    const uint64_t filter_bytes = size_in_bytes(parameters.shape);
    const Budget budget(memory_.options(input_, filter_bytes), input_.options(), filter_bytes);
    const Input input(input_.options(), budget.limits, progress_bar());
    Filter seen = Filter::like(parameters);
    const Step flag_new = in_order(
        [&](Block& block) { seen.add_new(block.keys_with_blanks(), block.flags, {.threads = 1}); });
    try {
      Printer(&output, Printer::Select::kFlagged).scan(input, {.label = "Reading"}, {flag_new});
    } catch (const OverfillError& error) {
      throw Error(fmt::format("{}, so far. Give a larger --capacity, or leave out --approximate",
                              error.what()));
    }
  }

  std::optional<std::string> output_path_;
  bool approximate_ = false;
  std::optional<uint64_t> capacity_;
  std::optional<double> fpr_;
  MemoryArguments memory_;
  InputArguments input_;
};

const Registration<Dedupe> kDedupe({
    .name = "dedupe",
    .summary = "Print the first occurrence of each record, in input order",
    .details = R"(The result is exact, as that of awk '!seen[$0]++', unless you ask for
--approximate. Only that form prints before its input has ended.

Examples:
  bloomline dedupe big.txt --memory 256M -o big.txt
  bloomline dedupe january.csv february.csv --column email > people.csv
  tail -f urls.log | bloomline dedupe --approximate --capacity 100M)",
});

}  // namespace
}  // namespace bloomline::cli
