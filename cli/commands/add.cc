#include "cli/command.h"
#include "cli/options.h"
#include "cli/update.h"

namespace bloomline::cli {
namespace {

class Add final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.text("filter", "FILE", path_, "The filter to change").required();
    input_.declare(arguments);
  }

  Status run() override {
    const WriteLock lock(*path_);
    AnyFilter filter = lock.load(*path_);
    check_writable(*path_);
    std::visit([this](auto& held) { add_to(std::move(held)); }, filter);
    return Status::kSuccess;
  }

 private:
  void add_to(Filter filter) const {
    const Input input = input_.open(input_.limits(), &filter.key_type());
    filter = add_all(std::move(filter), input, Backend::kCpu);
    save_unless_overfilled(filter, *path_,
                           "build it anew with a larger --capacity, or with --grow");
  }

  void add_to(GrowingFilter filter) const {
    const Input input = input_.open(input_.limits(), &filter.key_type());
    save_unless_overfilled(add_all(std::move(filter), input), *path_);
  }

  std::optional<std::string> path_;
  InputArguments input_{WholeRecords::kRefused};
};

const Registration<Add> kAdd({
    .name = "add",
    .summary = "Add keys to a filter",
    .details = R"(The file is replaced atomically, and several adds to one file take turns. If the
keys would overfill the filter, the command fails and the file stays as it was. A
filter that was built with --grow always has room.

Examples:
  bloomline build monday.txt --grow -o week.bloom
  bloomline add week.bloom tuesday.txt)",
});

}  // namespace
}  // namespace bloomline::cli
