#include <bloomline/filter.h>
#include <fmt/core.h>

#include "cli/command.h"
#include "cli/records.h"
#include "cli/units.h"

namespace bloomline::cli {
namespace {

std::string as_text(const Filter& filter, const Fill& fill) {
  const Shape& shape = filter.shape();
  std::string text;
  const auto add = [&](std::string_view name, const auto& value) {
    text += fmt::format("{:<20}{}\n", name, value);
  };
  add("key kind", to_string(filter.key_kind()));
  add("capacity", filter.capacity());
  add("estimated keys", fmt::format("{}{:.0f}", fill.saturated ? "at least " : "", fill.keys));
  add("error rate asked", filter.fpr());
  add("error rate now", fmt::format("{:.3g}", fill.fpr));
  add("size", format_size(filter.size_bytes()));
  if (filter.capacity() > 0) {
    add("bits per key", fmt::format("{:.2f}", 8.0 * filter.size_bytes() / filter.capacity()));
  }
  add("lines", shape.line_count);
  add("lines per key", shape.lines_per_key);
  add("seed", shape.seed);
  return text;
}

std::string as_json(const Filter& filter, const Fill& fill) {
  const Shape& shape = filter.shape();
  return fmt::format(
      R"({{"key_kind": "{}", "capacity": {}, "estimated_keys": {:.0f}, "saturated": {}, )"
      R"("fpr": {}, "estimated_fpr": {}, "size_bytes": {}, "line_count": {}, )"
      R"("lines_per_key": {}, "seed": {}}})"
      "\n",
      to_string(filter.key_kind()), filter.capacity(), fill.keys, fill.saturated, filter.fpr(),
      fill.fpr, filter.size_bytes(), shape.line_count, shape.lines_per_key, shape.seed);
}

class Info final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.text("filter", "FILE", path_, "The filter to describe").required();
    arguments.flag("--json", json_, "Print one JSON object");
  }

  Status run() override {
    const Filter filter = Filter::load(*path_);
    Output().write((json_ ? as_json : as_text)(filter, filter.fill()));
    return Status::kSuccess;
  }

 private:
  std::optional<std::string> path_;
  bool json_ = false;
};

const Registration<Info> kInfo({
    .name = "info",
    .summary = "Verify a filter, and show its size and how full it is",
    .details = R"(Examples:
  bloomline info keys.bloom
  bloomline info keys.bloom --json | jq .estimated_fpr)",
});

}  // namespace
}  // namespace bloomline::cli
