#include <bloomline/envelope.h>
#include <bloomline/errors.h>
#include <bloomline/growing_filter.h>

#include "cli/command.h"
#include "cli/exact/matching.h"
#include "cli/options.h"
#include "cli/progress.h"
#include "cli/records.h"
#include "cli/selection.h"

namespace bloomline::cli {
namespace {

class Query final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.text("filter", "FILE", filter_path_, "The filter to ask").required();
    selection_.declare(
        arguments, "Print those surely absent. It drops some absent keys too; `match -v` does not");
    const Argument exact = arguments.repeated(
        "--exact", "KEYS", lists_,
        "Confirm each hit against the filter's keys; repeat it for several files");
    key_files_.declare(arguments, exact);
    memory_.declare(arguments);
    declare_backend(arguments, backend_);
    input_.declare(arguments);
  }

  Status run() override {
    const bool is_bounded = !lists_.empty() || memory_.is_given();
    if (is_bounded && backend_ != Backend::kCpu) {
      throw ArgumentError("--exact and --memory need --backend cpu");
    }
    check_available(backend_);
    selection_.output().check_does_not_replace(*filter_path_, input_);
    key_files_.resolve(lists_, input_, selection_.output());
    return selection_.print([&](Printer& printer) {
      format::Reader saved{std::filesystem::path(*filter_path_)};
      if (saved.header().content == format::Content::kGrowingFilter && backend_ != Backend::kCpu) {
        throw ArgumentError("a growing filter needs --backend cpu");
      }
      const InputOptions options = input_.options(&saved.header().key_type);
      const InputOptions of_keys = key_files_.options(options);
      // Without --exact there is nothing to spill, but a bound that was asked for still holds.
      std::optional<Budget> budget;
      if (is_bounded) {
        budget.emplace(memory_.options(input_, selection_.output(), saved.body_bytes()),
                       costlier_options(options, of_keys), saved.body_bytes());
      }
      const Limits limits = budget ? budget->limits() : input_.limits(backend_);
      Input input(input_.files(), options, limits, progress_bar());
      AnyFilter filter = load_any_filter(std::move(saved));
      if (lists_.empty()) return ask(std::move(filter), input, printer);

      Input list(lists_, of_keys, limits, progress_bar());
      check_one_reads_standard_input(list, input);
      printer.prepare(input);
      KeyList(list, *budget, &filter).flag_members(input, printer);
    });
  }

 private:
  void ask(AnyFilter filter, const Input& input, Printer& printer) const {
    const Pass pass{.label = "Matching", .seed = seed_of(filter)};
    if (auto* fixed = std::get_if<Filter>(&filter)) {
      const std::unique_ptr placed = place(std::move(*fixed), backend_);
      printer.scan(
          input, pass,
          {in_parallel([&](Block& block) { placed->contains(block.keys(), block.flags); })});
      return;
    }
    printer.scan(input, pass, {in_parallel([&](Block& block) { flag_hits(filter, block); })});
  }

  std::optional<std::string> filter_path_;
  Selection selection_;
  std::vector<std::string> lists_;
  KeyFileArguments key_files_;
  Backend backend_ = Backend::kCpu;
  MemoryArguments memory_;
  InputArguments input_{WholeRecords::kRefused};
};

const Registration<Query> kQuery({
    .name = "query",
    .summary = "Print the records whose keys may be present in a filter",
    .details = R"(Every key that is present is printed, and so are some that are not: about the
filter's error rate of them. So -v drops that share of the absent keys. --exact
removes the error, and so does `bloomline match`, which needs no filter. A blank
line or an empty field is never present.

The exit status is 0 if a record was selected, 1 if none was, and 2 for an error.

Examples:
  bloomline query keys.bloom queries.txt
  bloomline query keys.bloom queries.txt --exact keys.txt
  tail -f events.jsonl | bloomline query -v known.bloom --column user)",
});

}  // namespace
}  // namespace bloomline::cli
