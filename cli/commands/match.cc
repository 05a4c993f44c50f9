#include <bloomline/envelope.h>
#include <bloomline/errors.h>
#include <fcntl.h>
#include <fmt/format.h>

#include <array>
#include <filesystem>

#include "cli/command.h"
#include "cli/exact/matching.h"
#include "cli/options.h"
#include "cli/progress.h"
#include "cli/records.h"
#include "cli/selection.h"

namespace bloomline::cli {
namespace {

bool is_saved_by_us(const std::string& path) {
  if (std::error_code error; path == "-" || !std::filesystem::is_regular_file(path, error))
    return false;
  std::array<std::byte, format::kHeaderBytes> start{};
  return format::has_signature(std::span(start).first(File::open(path, O_RDONLY).read(start)));
}

class Match final : public Command {
 public:
  void declare(Arguments& arguments) override {
    const Argument keys =
        arguments
            .text("key-file", "KEYS", keys_path_,
                  "The keys to look for: a list, a table, JSON Lines or a saved set")
            .required();
    selection_.declare(arguments, "Print the records whose keys are not in KEYS");
    key_files_.declare(arguments, keys);
    memory_.declare(arguments);
    input_.declare(arguments);
  }

  Status run() override {
    key_files_.resolve({*keys_path_}, input_, selection_.output());
    return selection_.print([&](Printer& printer) {
      is_saved_by_us(*keys_path_) ? match_set(printer) : match_list(printer);
    });
  }

 private:
  void match_set(Printer& printer) const {
    format::Reader saved{std::filesystem::path(*keys_path_)};
    if (saved.header().content != format::Content::kSet) {
      throw ArgumentError(fmt::format(
          "{} is a filter, which does not hold its keys; ask it with `bloomline query`, or give "
          "`match` the keys themselves",
          *keys_path_));
    }
    key_files_.check_none_for_set(*keys_path_);
    const KeyType type = saved.header().key_type;
    const InputOptions options = input_.options(&type);
    check_same_key_layout(type, options.key_type, *keys_path_);
    Budget budget(memory_.options(input_, selection_.output()), options);
    Input input = input_.open(budget.limits(), &type);
    printer.prepare(input);
    constexpr size_t kReadBytes = 64 * kKiB;
    KeyList(SetReader(std::move(saved), kReadBytes), budget).flag_members(input, printer);
  }

  void match_list(Printer& printer) const {
    const InputOptions options = input_.options();
    const InputOptions of_keys = key_files_.options(options);
    Budget budget(memory_.options(input_, selection_.output()), costlier_options(options, of_keys));
    Input list({*keys_path_}, of_keys, budget.limits(), progress_bar());
    Input input = input_.open(budget.limits());
    check_one_reads_standard_input(list, input);
    printer.prepare(input);
    KeyList(list, budget).flag_members(input, printer);
  }

  std::optional<std::string> keys_path_;
  Selection selection_;
  KeyFileArguments key_files_;
  MemoryArguments memory_;
  InputArguments input_{WholeRecords::kBelowHeader};
};

const Registration<Match> kMatch({
    .name = "match",
    .summary = "Print the records whose keys are in a file of keys, exactly",
    .details = R"(The result is exact and in input order, and needs no filter. KEYS may be larger
than the memory. A blank line or an empty field is never in KEYS, so -v keeps it.

The exit status is 0 if a record was selected, 1 if none was, and 2 for an error.

Examples:
  bloomline match wanted.txt urls.txt
  bloomline match optout.txt export.csv --column email -v -i --trim
  bloomline match test.jsonl corpus.jsonl.zst --column text --key-column question)",
});

}  // namespace
}  // namespace bloomline::cli
