#include <bloomline/envelope.h>
#include <bloomline/errors.h>
#include <bloomline/file.h>
#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>

#include "cli/command.h"
#include "cli/exact/exact.h"
#include "cli/options.h"
#include "cli/progress.h"
#include "cli/records.h"
#include "cli/report.h"

namespace bloomline::cli {
namespace {

class Query final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.text("filter", "FILE", filter_path_, "The filter to ask").required();
    arguments.flag("-v,--invert-match", invert_,
                   "Print those surely absent; without --exact, a few absent keys are dropped too");
    const Argument count =
        arguments.flag("-c,--count", only_count_, "Print only the number of records");
    const Argument exact = arguments.repeated(
        "--exact", "KEYS", lists_,
        "Confirm each hit against the filter's keys; repeat it for several files");
    key_files_.declare(arguments, exact);
    memory_.declare(arguments);
    output_.declare_file_or_folder(arguments).excludes(count);
    declare_backend(arguments, backend_);
    input_.declare(arguments);
  }

  Status run() override {
    const std::unique_ptr count_output = only_count_ ? output_.open_file() : nullptr;
    const std::unique_ptr destination = only_count_ ? nullptr : output_.open();
    Printer printer(destination.get(),
                    invert_ ? Printer::Select::kUnflagged : Printer::Select::kFlagged);
    if (lists_.empty()) {
      ask_filter(printer);
    } else {
      ask_exactly(printer);
    }
    if (only_count_) {
      count_output->write(fmt::format("{}\n", printer.count()));
      count_output->commit();
    } else {
      destination->commit();
      report_totals(printer);
    }
    return printer.count() > 0 ? Status::kSuccess : Status::kNothingFound;
  }

 private:
  void ask_filter(Printer& printer) const {
    check_available(backend_);
    // Without --exact there is nothing to spill, but a bound that was asked for still holds.
    const Limits limits = memory_.is_given() ? budget().limits : input_.limits(backend_);
    Filter filter = Filter::load(*filter_path_);
    const Input input = input_.open(limits, &filter.key_type());
    const Pass pass{.label = "Matching", .seed = filter.shape().seed};
    const std::unique_ptr placed = place(std::move(filter), backend_);
    printer.scan(input, pass,
                 {in_parallel([&](Block& block) { placed->contains(block.keys(), block.flags); })});
  }

  void ask_exactly(Printer& printer) const {
    const Budget shares = budget();
    const Filter filter = Filter::load(*filter_path_);
    Input input = input_.open(shares.limits, &filter.key_type());
    const bool reads_standard_input =
        input_.files().empty() || std::ranges::count(input_.files(), "-") > 0;
    if (reads_standard_input && std::ranges::count(lists_, "-") > 0) {
      throw ArgumentError("standard input cannot hold both the keys and the queries");
    }
    Input list(lists_, key_files_.options(input.options()), shares.limits, progress_bar());
    match_exactly(input, list, filter, shares, printer);
  }

  [[nodiscard]] Budget budget() const {
    if (backend_ != Backend::kCpu) throw ArgumentError("--exact and --memory need --backend cpu");
    const uint64_t filter_bytes = File::open(*filter_path_, O_RDONLY | O_NONBLOCK).size();
    // Records with columns take more memory, in whichever input they are.
    const format::Reader saved{std::filesystem::path(*filter_path_)};
    const InputOptions options = input_.options(&saved.header().key_type);
    const InputOptions of_keys = key_files_.options(options);
    return {memory_.options(input_, output_, filter_bytes),
            of_keys.columns.empty() ? options : of_keys, filter_bytes};
  }

  std::optional<std::string> filter_path_;
  bool invert_ = false;
  bool only_count_ = false;
  std::vector<std::string> lists_;
  KeyFileArguments key_files_;
  OutputArguments output_;
  Backend backend_ = Backend::kCpu;
  MemoryArguments memory_;
  InputArguments input_;
};

const Registration<Query> kQuery({
    .name = "query",
    .summary = "Print the records whose keys may be present in a filter",
    .details = R"(Every key that is present is printed, and so are some that are not: about the
filter's error rate of them. --exact removes those, and so gives what `grep -Fxf`
gives. A blank line or an empty field is never present.

The exit status is 0 if a record was selected, 1 if none was, and 2 for an error.

Examples:
  bloomline query keys.bloom queries.txt
  bloomline query keys.bloom queries.txt --exact keys.txt
  tail -f events.jsonl | bloomline query -v known.bloom --column user)",
});

}  // namespace
}  // namespace bloomline::cli
