#include <bloomline/envelope.h>
#include <bloomline/growing_filter.h>
#include <bloomline/set_file.h>
#include <fmt/format.h>

#include <filesystem>
#include <variant>

#include "cli/command.h"
#include "cli/records.h"

namespace bloomline::cli {
namespace {

// Facts about a file, both as a table and as a JSON object.
class Description {
 public:
  void add_row(std::string_view label, const auto& value) {
    table_ += fmt::format("{:<20}{}\n", label, value);
  }
  void add_field(std::string_view name, const auto& value) {
    fields_ += fmt::format("{}\"{}\": {}", fields_.empty() ? "" : ", ", name, value);
  }
  void add(std::string_view label, std::string_view name, const auto& value) {
    add_row(label, value);
    add_field(name, value);
  }
  void add_text(std::string_view label, std::string_view name, std::string_view text) {
    add_row(label, text);
    add_field(name, fmt::format("\"{}\"", text));
  }
  void add_size(uint64_t bytes) {
    add_row("size", format_size(bytes));
    add_field("size_bytes", bytes);
  }

  [[nodiscard]] const std::string& table() const { return table_; }
  [[nodiscard]] std::string json() const { return "{" + fields_ + "}\n"; }

 private:
  std::string table_;
  std::string fields_;
};

void describe(const format::Header& header, Description& description) {
  description.add_text("content", "content", to_string(header.content));
  description.add_text("key kind", "key_kind", to_string(header.key_type.kind()));
  description.add_text("key type", "key_type", to_string(header.key_type));
  description.add_field("ignore_case", header.key_type.text().ignore_case);
  description.add_field("trim", header.key_type.text().trim);
}

void describe_fill(const auto& filter, Description& description) {
  const Fill fill = filter.fill();
  description.add_row("estimated keys",
                      fmt::format("{}{:.0f}", fill.saturated ? "at least " : "", fill.keys));
  description.add_field("estimated_keys", fmt::format("{:.0f}", fill.keys));
  description.add_field("saturated", fill.saturated);
  description.add("error rate asked", "fpr", filter.fpr());
  description.add_row("error rate now", fmt::format("{:.3g}", fill.fpr));
  description.add_field("estimated_fpr", fill.fpr);
  description.add_size(filter.size_bytes());
}

void describe(const Filter& filter, Description& description) {
  description.add("capacity", "capacity", filter.capacity());
  describe_fill(filter, description);
  if (filter.capacity() > 0) {
    description.add_row("bits per key",
                        fmt::format("{:.2f}", 8.0 * filter.size_bytes() / filter.capacity()));
  }
  description.add("cache lines", "line_count", filter.shape().line_count);
  description.add("cache lines per key", "lines_per_key", filter.shape().lines_per_key);
  description.add("seed", "seed", filter.shape().seed);
}

void describe(const GrowingFilter& filter, Description& description) {
  describe_fill(filter, description);
  description.add("stages", "stages", filter.stages().size());
  description.add("seed", "seed", filter.growth().seed);
}

// A set may be larger than memory, so it is verified as a stream.
void describe_set(format::Reader saved, Description& description) {
  const uint64_t bytes = saved.body_bytes();
  SetReader set(std::move(saved));
  while (!set.next().empty()) {
  }
  description.add("keys", "keys", set.size());
  description.add_size(bytes);
}

class Info final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.text("file", "FILE", path_, "The filter or saved set to describe").required();
    arguments.flag("--json", json_, "Print one JSON object");
  }

  Status run() override {
    format::Reader saved{std::filesystem::path(*path_)};
    Description description;
    describe(saved.header(), description);
    if (saved.header().content == format::Content::kSet) {
      describe_set(std::move(saved), description);
    } else {
      std::visit([&](const auto& filter) { describe(filter, description); },
                 load_any_filter(std::move(saved)));
    }
    Output().write(json_ ? description.json() : description.table());
    return Status::kSuccess;
  }

 private:
  std::optional<std::string> path_;
  bool json_ = false;
};

const Registration<Info> kInfo({
    .name = "info",
    .summary = "Verify a filter or a saved set, and show its keys' type, its size and its fill",
    .details = R"(Examples:
  bloomline info keys.bloom
  bloomline info keys.bloom --json | jq .estimated_fpr)",
});

}  // namespace
}  // namespace bloomline::cli
