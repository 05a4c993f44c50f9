#include <bloomline/builder.h>
#include <bloomline/errors.h>

#include <algorithm>
#include <atomic>

#include "cli/command.h"
#include "cli/options.h"
#include "cli/records.h"
#include "cli/update.h"

namespace bloomline::cli {
namespace {

KeyOptions key_options_of(const KeyType& type) {
  KeyOptions options{.ignore_case = type.text().ignore_case, .trim = type.text().trim};
  if (std::ranges::none_of(type.columns(), &ColumnType::parses_text)) return options;
  for (const ColumnType& column : type.columns())
    options.key_type.push_back(column.parses_text() ? column.family : Family::kNone);
  return options;
}

class Build final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.text("-o,--output", "FILE", path_, "The filter to write").required();
    const Argument fpr = arguments.rate(
        "--fpr", fpr_, "The share of absent keys that may answer \"present\" (default: 0.01)");
    const Argument capacity = arguments.count(
        "--capacity", capacity_, "The distinct keys to make room for (default: the keys read)");
    const Argument grow =
        arguments
            .flag("--grow", grows_, "Make a filter that grows, so that `add` never overfills it")
            .excludes(capacity);
    arguments.text("--like", "FILTER", like_, "Take this filter's shape, so that the two can merge")
        .excludes(grow)
        .excludes(fpr)
        .excludes(capacity);
    declare_backend(arguments, backend_);
    input_.declare(arguments);
  }

  Status run() override {
    check_writable(*path_);
    grows_ ? build_growing() : build_fixed();
    return Status::kSuccess;
  }

 private:
  void build_growing() const {
    if (backend_ != Backend::kCpu) throw ArgumentError("a growing filter needs --backend cpu");
    const Input input = input_.open(input_.limits());
    GrowingFilter empty({.fpr = fpr_.value_or(kDefaultFpr)},
                        key_options_of(input.options().key_type));
    const GrowingFilter filter = add_all(std::move(empty), input);
    const WriteLock lock(*path_);
    save_unless_overfilled(filter, *path_);
  }

  void build_fixed() const {
    check_available(backend_);
    Filter filter = like_ ? build_like(*like_) : build_to_size();
    const WriteLock lock(*path_);
    save_unless_overfilled(filter, *path_,
                           like_ ? "build all the filters with a larger --capacity"
                                 : "give a larger --capacity, or none");
  }

  [[nodiscard]] Filter build_like(const std::string& path) const {
    const Filter model =
        require_fixed(load_any_filter(format::Reader(std::filesystem::path(path))), path);
    const Input input = input_.open(input_.limits(backend_), &model.key_type());
    return add_all(Filter::like(model), input, backend_);
  }

  [[nodiscard]] Filter build_to_size() const {
    Input input = input_.open(input_.limits(backend_));
    const KeyOptions key_options = key_options_of(input.options().key_type);
    if (capacity_ || backend_ == Backend::kCuda) {
      const uint64_t capacity = capacity_ ? *capacity_ : count_keys(input);
      return add_all(Filter({.capacity = capacity, .fpr = fpr_}, key_options), input, backend_);
    }
    Builder builder(fpr_.value_or(kDefaultFpr), 0, key_options);
    scan(input, {.label = "Reading"},
         {in_order([&](const Block& block) { builder.add(block.keys(), {.threads = 1}); })});
    return builder.build({.threads = input_.threads()});
  }

  // A `Builder` fills its filter on the CPU, so a GPU's filter is sized by a pass of its own.
  [[nodiscard]] uint64_t count_keys(Input& input) const {
    const MemoryOptions defaults = MemoryArguments().options(input_, {});
    input.make_repeatable({defaults.temporary_folder, defaults.memory});
    std::atomic<uint64_t> count = 0;
    scan(input, {.label = "Counting"},
         {in_parallel([&](const Block& block) { count += block.keys().valid_count(); })});
    return count;
  }

  std::optional<std::string> path_;
  std::optional<double> fpr_;
  std::optional<uint64_t> capacity_;
  bool grows_ = false;
  std::optional<std::string> like_;
  Backend backend_ = Backend::kCpu;
  InputArguments input_{WholeRecords::kRefused};
};

const Registration<Build> kBuild({
    .name = "build",
    .summary = "Make a filter from keys",
    .details = R"(Blank lines and empty fields are left out. The filter is sized to the keys read,
so give --grow or --capacity if you will add more later.

Examples:
  bloomline build keys.txt -o keys.bloom
  bloomline build users.csv.gz --column email --fpr 1e-6 -o emails.bloom
  bloomline build monday.txt --grow -o all.bloom
  seq 1000000 | bloomline build --keys int --capacity 5M -o ids.bloom)",
});

}  // namespace
}  // namespace bloomline::cli
