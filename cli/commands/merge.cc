#include <bloomline/errors.h>
#include <fmt/format.h>

#include <span>

#include "cli/command.h"
#include "cli/update.h"

namespace bloomline::cli {
namespace {

class Merge final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.files("filters", filters_, "The filters to merge").required();
    arguments.text("-o,--output", "FILE", path_, "The filter to write; it may be one of the others")
        .required();
  }

  Status run() override {
    check_writable(*path_);
    const WriteLock lock(*path_);
    Filter merged = require_fixed(lock.load(filters_[0]), filters_[0]);
    for (const std::string& path : std::span(filters_).subspan(1)) {
      const Filter filter = require_fixed(lock.load(path), path);
      try {
        merged.unite(filter, {.allow_overfill = true});
      } catch (const Error& error) {
        throw Error(fmt::format("cannot merge {} into {}: {}", path, filters_[0], error.what()));
      }
    }
    save_unless_overfilled(merged, *path_, "build each filter with a --capacity for all the keys");
    return Status::kSuccess;
  }

 private:
  std::vector<std::string> filters_;
  std::optional<std::string> path_;
};

const Registration<Merge> kMerge({
    .name = "merge",
    .summary = "Make one filter with the keys of several",
    .details = R"(The filters must have one shape, with room for all the keys.

Examples:
  bloomline build east.txt --capacity 10M -o east.bloom
  bloomline build west.txt --like east.bloom -o west.bloom
  bloomline merge east.bloom west.bloom -o all.bloom)",
});

}  // namespace
}  // namespace bloomline::cli
