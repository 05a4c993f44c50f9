#include "records/json_lines.h"

#include <bloomline/errors.h>
#include <fmt/core.h>
#include <simdjson.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <optional>
#include <tuple>

#include "bloomline/records/text.h"

namespace bloomline::records {
namespace {

namespace json = simdjson::ondemand;
static_assert(Block::kPadding >= simdjson::SIMDJSON_PADDING);

// The last three are not JSON, but Python writes them.
constexpr std::array<std::string_view, 6> kWords{"null", "true",     "false",
                                                 "NaN",  "Infinity", "-Infinity"};

// Parses as it goes, so it throws `simdjson_error` where it meets a fault.
template <class Visit>
void for_each_field(json::parser& parser, std::string_view record, const Visit& visit) {
  json::document document =
      parser.iterate(record.data(), record.size(), record.size() + Block::kPadding);
  for (json::field field : document.get_object()) {
    const std::string_view name = field.unescaped_key();
    visit(name, field.value());
  }
  if (document.current_location().error() == simdjson::SUCCESS) {
    throw simdjson::simdjson_error(simdjson::TRAILING_CONTENT);
  }
}

// simdjson checks only the values that are asked for, so this asks for them all.
void check(json::value value, size_t depth = 0) {
  if (depth > simdjson::DEFAULT_MAX_DEPTH) throw simdjson::simdjson_error(simdjson::DEPTH_ERROR);
  const std::string_view token = trim(value.raw_json_token());
  if (token.starts_with('"')) {
    std::ignore = value.get_raw_json_string().value();
  } else if (token.starts_with('{')) {
    for (json::field field : value.get_object()) check(field.value(), depth + 1);
  } else if (token.starts_with('[')) {
    for (json::value element : value.get_array()) check(element, depth + 1);
  } else if (std::ranges::find(kWords, token) == kWords.end()) {
    std::ignore = value.get_double().value();
  }
}

// Nothing for an object or an array. The text is valid until the parser's next record.
std::optional<std::string_view> text_of(json::value& value) {
  const std::string_view token = trim(value.raw_json_token());
  if (token.starts_with('"')) return value.get_string().value();
  check(value);
  if (token.starts_with('{') || token.starts_with('[')) return std::nullopt;
  return token == "null" ? "" : token;
}

class JsonLines final : public Layout {
 public:
  JsonLines(std::string field, std::string file_name)
      : field_(std::move(field)), file_name_(std::move(file_name)) {}

  void parse(Block& block) const override {
    split_records(block);
    std::erase_if(block.records, [](std::string_view record) { return trim(record).empty(); });
    block.unescaped.grow_to(block.text.size());
    char* free = block.unescaped.data();
    block.fields.clear();
    json::parser parser;
    for (const std::string_view record : block.records) {
      const std::string_view key = key_of(record, parser, block);
      block.fields.emplace_back(free, key.copy(free, key.size()));
      free += key.size();
    }
    if (!found_ && !block.records.empty() && !sampled_.test_and_set()) {
      for_each_field(parser, block.records[0], [&](std::string_view name, json::value& value) {
        sample_.emplace_back(name);
        check(value);  // The very walk that `key_of` has come through.
      });
    }
  }

  // Any record may lack the field, so only the end shows that all do.
  void finish() const override {
    if (found_ || !sampled_.test()) return;
    throw Error(fmt::format("no record of {} has a field {}; the fields found are {}", file_name_,
                            excerpt(field_), sample_.empty() ? "none" : list_of(sample_)));
  }

 private:
  std::string_view key_of(std::string_view record, json::parser& parser, const Block& block) const {
    std::optional<std::string_view> key = "";
    bool is_exact = false;
    try {
      for_each_field(parser, record, [&](std::string_view name, json::value& value) {
        if (name != field_ && (is_exact || !equal_ignoring_case(name, field_))) return check(value);
        is_exact = name == field_;
        key = text_of(value);
        if (!found_) found_ = true;
      });
    } catch (const simdjson::simdjson_error& error) {
      if (error.error() == simdjson::MEMALLOC) throw std::bad_alloc();
      block.fail(record, fmt::format("the line is not one JSON object ({})", error.what()));
    }
    if (!key) block.fail(record, excerpt(field_) + " is an object or an array, and so not a key");
    return *key;
  }

  std::string field_;
  std::string file_name_;
  mutable std::atomic<bool> found_ = false;
  mutable std::atomic_flag sampled_;
  mutable std::vector<std::string> sample_;  // The fields of one record, for the error.
};

}  // namespace

std::shared_ptr<const Layout> json_lines(const std::string& field, const std::string& file_name) {
  return std::make_shared<JsonLines>(field, file_name);
}

}  // namespace bloomline::records
