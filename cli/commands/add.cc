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
    Filter filter = lock.load(*path_);
    check_writable(*path_);
    const Input input = input_.open(input_.limits(), &filter.key_type());
    filter = add_all(std::move(filter), input, Backend::kCpu);
    save_unless_overfilled(filter, *path_, "build it anew with a larger --capacity");
    return Status::kSuccess;
  }

 private:
  std::optional<std::string> path_;
  InputArguments input_;
};

const Registration<Add> kAdd({
    .name = "add",
    .summary = "Add keys to a filter",
    .details = R"(The file is replaced atomically, and several adds to one file take turns. If the
keys would overfill the filter, the command fails and the file stays as it was.

Examples:
  bloomline build monday.txt --capacity 10M -o week.bloom
  bloomline add week.bloom tuesday.txt)",
});

}  // namespace
}  // namespace bloomline::cli
