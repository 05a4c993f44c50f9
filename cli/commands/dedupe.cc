#include <bloomline/errors.h>
#include <bloomline/filter.h>
#include <bloomline/growing_filter.h>
#include <fmt/format.h>

#include <algorithm>

#include "cli/command.h"
#include "cli/exact/repeats.h"
#include "cli/exact/seen.h"
#include "cli/options.h"
#include "cli/progress.h"
#include "cli/records.h"
#include "cli/report.h"

namespace bloomline::cli {
namespace {

// A false positive here loses a record, so the default is far stricter than a query's.
constexpr double kApproximateFpr = 1e-6;

// Leaves room for a long record, and for the stages' rounding to huge pages.
uint64_t growth_limit(size_t free_bytes) {
  return free_bytes - std::clamp(free_bytes / 8, std::min(free_bytes / 2, 6 * kMiB), free_bytes);
}

// How many keys the filter's first stage is made for. Each key is looked up in every stage, so a
// large input is faster with few large stages. Most of the memory stays free, for long records.
uint64_t keys_to_reserve(const Input& input, uint64_t max_bytes) {
  constexpr uint64_t kMostKeys = 10'000'000;
  constexpr uint64_t kBytesPerKey = 32;
  const uint64_t bytes = std::min(input.size().value_or(UINT64_MAX), max_bytes);
  return std::min(bytes / kBytesPerKey, kMostKeys);
}

class Dedupe final : public Command {
 public:
  void declare(Arguments& arguments) override {
    output_.declare_file_or_folder(arguments);
    arguments.flag("--drop-keyless", drop_keyless_,
                   "Drop the records whose --column is empty or absent (default: keep them all)");
    memory_.declare(arguments);
    const Argument approximate = arguments.flag(
        "--approximate", approximate_, "Stream in one pass, at the risk of losing a few records");
    arguments
        .count("--capacity", capacity_,
               "The distinct keys to make room for (default: grow, up to --memory)")
        .needs(approximate);
    arguments.rate("--fpr", fpr_, "The share of new records that may be lost (default: 1e-6)")
        .needs(approximate);
    const Argument seen =
        arguments
            .text("--seen", "STATE", state_path_,
                  "Also leave out the keys in this saved set, and then add the new ones to it")
            .excludes(approximate);
    arguments
        .flag("--same-key", is_same_key_, "The key is that of STATE, though --column has changed")
        .needs(seen);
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
      capacity_ ? stream_fixed(printer) : stream_growing(printer);
      destination->commit();
    } else {
      dedupe_exactly(printer, *destination);
    }
    if (const uint64_t count = printer.keyless_count(); count > 0 && !drop_keyless_) {
      report(fmt::format("kept {} {} without a key; --drop-keyless drops them", count,
                         count == 1 ? "record" : "records"));
    }
    report_totals(printer);
    return Status::kSuccess;
  }

 private:
  void dedupe_exactly(Printer& printer, Destination& destination) const {
    Budget budget(memory_.options(input_, output_), input_.options());
    if (state_path_) {
      InputOptions options = input_.options();
      options.whole_records = WholeRecords::kBelowHeader;
      Input input(input_.files(), options, budget.limits(), progress_bar());
      return dedupe_with_state({*state_path_, is_same_key_}, input, budget, printer, destination,
                               {output_.place(), output_.is_folder()});
    }
    Input input = input_.open_for_repeats(budget.limits());
    flag_repeats(input, budget, printer);
    destination.commit();
  }

  void stream_fixed(Printer& printer) const try {
    const Parameters parameters =
        choose_parameters({.capacity = capacity_, .fpr = fpr_.value_or(kApproximateFpr)});
    const uint64_t filter_bytes = size_in_bytes(parameters.shape);
    const Budget budget(memory_.options(input_, output_, filter_bytes), input_.options(),
                        filter_bytes);
    const Input input = input_.open_for_repeats(budget.limits());
    Filter seen = Filter::like(parameters);
    const Step flag_new = in_order(
        [&](Block& block) { seen.add_new(block.keys_for_dedupe(), block.flags, {.threads = 1}); });
    printer.scan(input, {.label = "Reading"}, {flag_new});
  } catch (const OverfillError& error) {
    throw Error(fmt::format("{}, so far. Give a larger --capacity, or none for a filter that grows",
                            error.what()));
  }

  void stream_growing(Printer& printer) const try {
    Budget budget(memory_.options(input_, output_), input_.options());
    const Input input = input_.open_for_repeats(budget.limits());
    std::optional<GrowingFilter> seen;
    const Step flag_new = in_order([&](Block& block) {
      // The filter is made at the first record, when any decompressor has taken its memory.
      if (block.size() == 0) return;
      if (!seen) {
        const uint64_t max_bytes = growth_limit(budget.free_bytes());
        seen.emplace(Growth{.fpr = fpr_.value_or(kApproximateFpr), .max_bytes = max_bytes})
            .reserve(keys_to_reserve(input, max_bytes));
      }
      seen->add_new(block.keys_for_dedupe(), block.flags, {.threads = 1});
      budget.hold_filters(seen->size_bytes());
    });
    printer.scan(input, {.label = "Reading"}, {flag_new});
  } catch (const OverfillError& error) {
    throw Error(fmt::format("{}. Give a larger --memory or --fpr, or leave out --approximate",
                            error.what()));
  }

  OutputArguments output_;
  bool drop_keyless_ = false;
  std::optional<std::string> state_path_;
  bool is_same_key_ = false;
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
--approximate. That form never waits for more input, so it suits an endless pipe.

Examples:
  bloomline dedupe big.txt --memory 256M -o big.txt
  bloomline dedupe january.csv february.csv --column email > people.csv
  bloomline dedupe in/*.jsonl.gz --column meta.url --output-dir out
  bloomline dedupe today.csv --column id --seen loaded.keys -o new.csv
  tail -f urls.log | bloomline dedupe --approximate)",
});

}  // namespace
}  // namespace bloomline::cli
