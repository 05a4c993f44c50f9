#include <bloomline/errors.h>
#include <bloomline/filter.h>
#include <fmt/core.h>

#include "cli/command.h"
#include "cli/exact/exact.h"
#include "cli/options.h"
#include "cli/records.h"
#include "cli/report.h"

namespace bloomline::cli {
namespace {

// A false positive here loses a record, so the default is far stricter than a query's.
constexpr double kApproximateFpr = 1e-6;
constexpr uint64_t kApproximateCapacity = 10'000'000;

class Dedupe final : public Command {
 public:
  void declare(Arguments& arguments) override {
    output_.declare_file_or_folder(arguments);
    arguments.flag("--drop-keyless", drop_keyless_,
                   "Drop the records whose --column is empty or absent (default: keep them all)");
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
    if (drop_keyless_ && input_.options().columns.empty())
      throw ArgumentError("--drop-keyless needs --column");
    const std::unique_ptr destination = output_.open();
    Printer printer(destination.get(),
                    approximate_ ? Printer::Select::kFlagged : Printer::Select::kUnflagged,
                    drop_keyless_ ? Printer::Keyless::kDrop : Printer::Keyless::kKeep);
    if (approximate_) {
      stream(printer);
    } else {
      const Budget budget(memory_.options(input_, output_), input_.options());
      Input input = input_.open_alone(budget.limits);
      flag_repeats(input, budget, printer);
    }
    destination->commit();
    if (const uint64_t count = printer.keyless_count(); count > 0 && !drop_keyless_) {
      report(fmt::format("kept {} {} without a key; --drop-keyless drops them", count,
                         count == 1 ? "record" : "records"));
    }
    report_totals(printer);
    return Status::kSuccess;
  }

 private:
  void stream(Printer& printer) const {
    const Parameters parameters = choose_parameters({
        .capacity = capacity_.value_or(kApproximateCapacity),
        .fpr = fpr_.value_or(kApproximateFpr),
    });
    const uint64_t filter_bytes = size_in_bytes(parameters.shape);
    const Budget budget(memory_.options(input_, output_, filter_bytes), input_.options(),
                        filter_bytes);
    const Input input = input_.open_alone(budget.limits);
    Filter seen = Filter::like(parameters);
    const Step flag_new = in_order(
        [&](Block& block) { seen.add_new(block.keys_that_repeat(), block.flags, {.threads = 1}); });
    try {
      printer.scan(input, {.label = "Reading"}, {flag_new});
    } catch (const OverfillError& error) {
      throw Error(fmt::format("{}, so far. Give a larger --capacity, or leave out --approximate",
                              error.what()));
    }
  }

  OutputArguments output_;
  bool drop_keyless_ = false;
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
  bloomline dedupe in/*.jsonl.gz --column meta.url --output-dir out
  tail -f urls.log | bloomline dedupe --approximate --capacity 100M)",
});

}  // namespace
}  // namespace bloomline::cli
