#include "records/json_lines.h"

#include <bloomline/errors.h>
#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <tuple>

#include "bloomline/records/text.h"

namespace bloomline::records {
namespace {

namespace json = simdjson::ondemand;
static_assert(Block::kPadding >= simdjson::SIMDJSON_PADDING);

// Bit i stands for column i.
using ColumnSet = uint64_t;
static_assert(InputOptions::kMostColumns <= 64);

// The last three are not JSON, but Python writes them.
constexpr std::array<std::string_view, 6> kWords{"null", "true",     "false",
                                                 "NaN",  "Infinity", "-Infinity"};

// Checks only the syntax, whereas simdjson would also refuse a number too large for a double.
bool is_number(std::string_view token) {
  const auto skip_one_of = [&](char first, char second) {
    const bool is_there = token.starts_with(first) || token.starts_with(second);
    if (is_there) token.remove_prefix(1);
    return is_there;
  };
  const auto skip_digits = [&] {
    const size_t before = token.size();
    while (!token.empty() && token[0] >= '0' && token[0] <= '9') token.remove_prefix(1);
    return token.size() < before;
  };
  skip_one_of('-', '-');
  if (!skip_one_of('0', '0') && !skip_digits()) return false;
  if (skip_one_of('.', '.') && !skip_digits()) return false;
  if (!skip_one_of('e', 'E')) return token.empty();
  skip_one_of('+', '-');
  return skip_digits() && token.empty();
}

bool is_number_or_word(std::string_view token) {
  return is_number(token) || std::ranges::find(kWords, token) != kWords.end();
}

void check_members(json::value container, size_t depth);

// simdjson checks only the values that are asked for, so this asks for them all.
//
// The functions that take a value or a field by reference are always inlined. If its address got
// out, the compiler would build it in memory and copy it, which stalls the processor at each field.
[[gnu::always_inline]] inline void check(json::value& value, size_t depth = 0) {
  const std::string_view token = value.raw_json_token();
  if (token.starts_with('"')) {
    std::ignore = value.get_raw_json_string().value();
  } else if (token.starts_with('{') || token.starts_with('[')) {
    check_members(value, depth);
  } else if (!is_number_or_word(trim(token))) {
    throw simdjson::simdjson_error(simdjson::TAPE_ERROR);
  }
}

void check_members(json::value container, size_t depth) {
  if (depth > simdjson::DEFAULT_MAX_DEPTH) throw simdjson::simdjson_error(simdjson::DEPTH_ERROR);
  if (container.raw_json_token().starts_with('{')) {
    for (json::field field : container.get_object()) check(field.value(), depth + 1);
  } else {
    for (json::value element : container.get_array()) check(element, depth + 1);
  }
}

// Empty for a name that cannot be decoded, so that it matches no column.
[[gnu::always_inline]] inline std::string_view name_of(json::field& field) {
  const char* start = field.key().raw();
  const char* end = start;
  while (*end != '"' && *end != '\\') ++end;
  if (*end == '"') return {start, end};
  std::string_view name;
  return field.unescaped_key().get(name) == simdjson::SUCCESS ? name : "";
}

// A quick test before `equal_ignoring_case`: most names differ in their first letter.
bool may_be_equal(std::string_view left, std::string_view right) {
  return left.empty() || (left[0] | ' ') == (right[0] | ' ') || ((left[0] | right[0]) & 0x80) != 0;
}

// Finds the columns' values in one record after another.
class Finder {
 public:
  Finder(const InputOptions& options, const Block& block)
      : options_(options), columns_(options.columns), block_(block), finds_(columns_.size()) {}

  void read(std::string_view record) try {
    record_ = record;
    std::ranges::fill(finds_, Find{});
    json::document document = iterate();
    search(document.get_object(), ~ColumnSet{0} >> (64 - columns_.size()), 0, 0);
    if (document.current_location().error() == simdjson::SUCCESS) {
      throw simdjson::simdjson_error(simdjson::TRAILING_CONTENT);
    }
  } catch (const simdjson::simdjson_error& error) {
    if (error.error() == simdjson::MEMALLOC) throw std::bad_alloc();
    block_.fail(record, error.error() == simdjson::UTF8_ERROR
                            ? "the line is not UTF-8; name the file's encoding with " +
                                  options_.option("encoding")
                            : fmt::format("the line is not one JSON object ({})", error.what()));
  }

  // It has no `data()` if the record has no value there. It points into the record, unless it had
  // escapes: then it is valid only until the next `read`.
  [[nodiscard]] std::string_view value(size_t column) const { return finds_[column].text; }
  [[nodiscard]] bool had_escapes(size_t column) const { return finds_[column].had_escapes; }
  // The columns that some record has had.
  [[nodiscard]] ColumnSet found() const { return found_; }

  // The top-level fields of the record that was read last.
  std::vector<std::string> names() {
    std::vector<std::string> names;
    json::document document = iterate();
    for (json::field field : document.get_object()) {
      names.emplace_back(name_of(field));
      check(field.value());
    }
    return names;
  }

 private:
  // A column may fit several fields, as "meta.url" fits "Meta.URL" and the "url" within "meta".
  // Each gets a distance from the column's name, and the nearest is taken.
  static constexpr size_t kDistanceOfOtherCase = 1 << 16;
  static constexpr size_t kDistanceOfNesting = 1;

  struct Find {
    std::string_view text;
    size_t distance = SIZE_MAX;
    bool had_escapes = false;
  };

  json::document iterate() {
    return parser_.iterate(record_.data(), record_.size(), record_.size() + Block::kPadding)
        .value();
  }

  // Looks for the `sought` columns in `object`. The first `offset` bytes of their names are the
  // path to it, as "meta." is for the column "meta.url".
  void search(json::object object, ColumnSet sought, size_t offset, size_t distance) {
    for (json::field field : object) {
      const std::string_view name = name_of(field);
      ColumnSet here = 0;
      ColumnSet within = 0;
      bool is_exact = false;
      for (ColumnSet left = sought; left != 0; left &= left - 1) {
        const std::string_view rest =
            std::string_view(columns_[std::countr_zero(left)]).substr(offset);
        if (rest.size() < name.size() || (rest.size() > name.size() && rest[name.size()] != '.'))
          continue;
        if (!may_be_equal(name, rest)) continue;
        if (rest.starts_with(name)) {
          is_exact = true;
        } else if (!equal_ignoring_case(rest.substr(0, name.size()), name)) {
          continue;
        }
        (rest.size() == name.size() ? here : within) |= left & -left;
      }

      json::value& value = field.value();
      const size_t further = distance + (is_exact ? 0 : kDistanceOfOtherCase);
      if (here != 0) {
        take(value, here, further);
      } else if (within != 0 && value.raw_json_token().starts_with('{')) {
        search(value.get_object(), within, offset + name.size() + 1, further + kDistanceOfNesting);
      } else {
        check(value);
      }
    }
  }

  [[gnu::always_inline]] void take(json::value& value, ColumnSet columns, size_t distance) {
    found_ |= columns;
    std::string_view text = trim(value.raw_json_token());
    if (text.starts_with('{') || text.starts_with('[')) refuse_container(columns);
    const bool has_escapes = text.starts_with('"') && text.find('\\') != std::string_view::npos;
    if (has_escapes) {
      if (value.get_string().get(text) != simdjson::SUCCESS) refuse_escape(columns);
    } else {
      check(value);
      if (text.starts_with('"')) {
        text = text.substr(1, text.size() - 2);
      } else if (text == "null" || text == "NaN") {  // NaN is how pandas writes a missing value.
        text = {};
      }
    }
    for (; columns != 0; columns &= columns - 1) {
      Find& find = finds_[std::countr_zero(columns)];
      if (distance <= find.distance) find = {text, distance, has_escapes};
    }
  }

  [[noreturn]] void refuse_container(ColumnSet columns) const {
    const std::string& name = columns_[std::countr_zero(columns)];
    block_.fail(record_, fmt::format("{} is an object or an array, and so not a key; a field of "
                                     "an object is named as in \"{}.id\"",
                                     excerpt_of(name), name));
  }

  [[noreturn]] void refuse_escape(ColumnSet columns) const {
    block_.fail(record_, excerpt_of(columns_[std::countr_zero(columns)]) +
                             " has an escape that stands for no character, such as half a "
                             "surrogate pair (\\ud83d alone); correct or remove it");
  }

  const InputOptions& options_;
  std::span<const std::string> columns_;
  const Block& block_;
  json::parser parser_;
  std::string_view record_;
  std::vector<Find> finds_;
  ColumnSet found_ = 0;
};

class JsonLines final : public Layout {
 public:
  JsonLines(const InputOptions& options, std::string file_name)
      : options_(options), file_name_(std::move(file_name)) {}

  void parse(Block& block) const override {
    split_records(block);
    std::erase_if(block.records, [](std::string_view record) { return trim(record).empty(); });
    block.columns.resize(options_.columns.size());
    for (auto& column : block.columns) column.resize(block.records.size());
    block.unescaped.grow_to(block.text.size() * block.columns.size());
    char* free = block.unescaped.data();
    Finder finder(options_, block);
    for (size_t i = 0; i < block.records.size(); ++i) {
      finder.read(block.records[i]);
      for (size_t part = 0; part < block.columns.size(); ++part) {
        const std::string_view value = block.columns[part][i] = finder.value(part);
        if (!finder.had_escapes(part)) continue;
        block.columns[part][i] = {free, value.copy(free, value.size())};
        free += value.size();
      }
    }
    found_ |= finder.found();
    if (!is_known_good() && !block.records.empty() && !sampled_.test_and_set())
      sample_ = finder.names();
  }

  [[nodiscard]] bool is_known_good() const override {
    return static_cast<size_t>(std::popcount(found_.load())) == options_.columns.size();
  }

  // Any record may lack a field, so only the end shows that all do.
  void finish() const override {
    if (is_known_good() || !sampled_.test()) return;
    throw Error(fmt::format("no record of {} has a field {}; the fields found are {}{}", file_name_,
                            excerpt_of(options_.columns[std::countr_one(found_.load())]),
                            list_of(sample_), key_file_remedy(options_)));
  }

 private:
  const InputOptions& options_;
  std::string file_name_;
  mutable std::atomic<ColumnSet> found_ = 0;
  mutable std::atomic_flag sampled_;
  mutable std::vector<std::string> sample_;  // The fields of one record, for the error.
};

}  // namespace

std::shared_ptr<const Layout> json_lines(const InputOptions& options,
                                         const std::string& file_name) {
  return std::make_shared<JsonLines>(options, file_name);
}

}  // namespace bloomline::records
