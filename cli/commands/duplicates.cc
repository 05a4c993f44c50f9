#include "cli/command.h"
#include "cli/exact/repeats.h"
#include "cli/options.h"
#include "cli/records.h"

namespace bloomline::cli {
namespace {

class Duplicates final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.flag("-c,--count", with_counts_, "Put the count and a tab before each key");
    output_.declare_file(arguments);
    memory_.declare(arguments);
    input_.declare(arguments);
  }

  Status run() override {
    const std::unique_ptr output = output_.open_file();
    Budget budget(memory_.options(input_, output_), input_.options());
    Input input = input_.open_for_repeats(budget.limits());
    output->check_is_not_in(input);
    print_repeated_keys(input, budget, *output, with_counts_);
    output->commit();
    return Status::kSuccess;
  }

 private:
  bool with_counts_ = false;
  OutputArguments output_;
  MemoryArguments memory_;
  InputArguments input_;
};

const Registration<Duplicates> kDuplicates({
    .name = "duplicates",
    .summary = "Print each repeated key once, in order of first occurrence",
    .details =
        R"(The keys and their counts are exact. With --column, an empty field is no key, and
so never a repeat. Without it, blank lines repeat like any others.

Examples:
  bloomline duplicates big.txt
  bloomline duplicates users.csv --column email --count | sort -rn | head)",
});

}  // namespace
}  // namespace bloomline::cli
