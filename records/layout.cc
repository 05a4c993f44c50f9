#include "records/layout.h"

#include <bloomline/errors.h>
#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "bloomline/records/text.h"
#include "records/delimiters.h"
#include "records/file_names.h"
#include "records/header.h"
#include "records/json_lines.h"

namespace bloomline::records {
namespace {

// Does what `split_records` says, and calls `take(i, record)` for each record. If any may have a
// byte order mark, it calls `take` for all once more, without the marks.
bool split(Block& block, const auto& take) {
  const std::span<const uint32_t> ends = block.ends;
  block.records.resize(ends.size());
  const std::span records = block.records;
  const char* text = block.text.data();
  uint32_t start = 0;
  bool may_have_marks = false;
  for (size_t i = 0; i < ends.size(); start = ends[i++]) {
    may_have_marks |= text[start] == kByteOrderMark[0];
    const std::string_view record(text + start, ends[i] - start);
    records[i] = record;
    take(i, record);
  }
  for (size_t i = 0; may_have_marks && i < ends.size(); ++i) {
    take(i, records[i] = without_marks(records[i]));
  }
  return may_have_marks;
}

class Lines final : public Layout {
 public:
  void parse(Block& block) const override { split_whole_records(block); }
};

class RawKeys final : public Layout {
 public:
  static_assert(std::endian::native == std::endian::little);

  Frame frame(std::string_view text, bool /*is_last*/, size_t /*most*/,
              std::vector<uint32_t>& /*ends*/) const override {
    const size_t count = text.size() / sizeof(uint64_t);
    return {.bytes = count * sizeof(uint64_t), .records = count, .lines = count};
  }

  void parse(Block& block) const override {
    block.kind = KeyKind::kIntegers;
    block.numbers = {reinterpret_cast<const uint64_t*>(block.text.data()),
                     block.text.size() / sizeof(uint64_t)};
  }

  [[nodiscard]] std::string explain_rest(std::string_view rest) const override {
    return fmt::format("the last key has {} of its 8 bytes; --raw is for files of 64-bit keys",
                       rest.size());
  }
};

// Passes bytes on unparsed, for `Input::make_repeatable` to copy.
class Bytes final : public Layout {
 public:
  Frame frame(std::string_view text, bool /*is_last*/, size_t /*most*/,
              std::vector<uint32_t>& /*ends*/) const override {
    return {.bytes = text.size(), .records = 1};
  }

  void parse(Block& /*block*/) const override {}
};

// What follows any white space at the start, as far as it has been fetched.
std::string_view first_text(Stream& stream) {
  while (trim(stream.ahead()).empty() && stream.ahead().size() < kMiB && stream.fetch()) {
  }
  return trim(stream.ahead());
}

// What the user or the file's name says.
std::optional<Format> stated_format(const InputOptions& options, std::string_view name) {
  if (options.format) return options.format;
  const std::optional named = format_named(name);
  if (named || options.may_be_list()) return named;
  const bool has_table_option =
      options.separator || options.quoting || options.no_header || options.header_row;
  return has_table_option ? std::optional(Format::kCsv) : std::nullopt;
}

Opening open_lines(Heading::Kind kind = Heading::Kind::kLines) {
  return {std::make_shared<Lines>(), {.kind = kind}};
}

// JSON Lines, where no column is named.
Opening open_whole_objects(const InputOptions& options, const std::string& name) {
  if (options.whole_records == WholeRecords::kRefused) {
    refuse_whole_records(options, name, "is JSON Lines");
  }
  Opening opening = open_lines();
  opening.heading.has_objects = true;
  return opening;
}

// A brace alone does not show that, since a list of GUIDs starts with one too.
bool starts_with_object(Stream& stream) {
  return stream.starts_with("{\"") || stream.starts_with("{ \"");
}

bool is_json_array(std::string_view start) {
  return start.starts_with('[') && trim(start.substr(1)).starts_with('{');
}

Opening open_json(std::string_view start, const InputOptions& options, const std::string& name) {
  const std::string_view line = trim(start.substr(0, start.find('\n')));
  if (line == "[" || (is_json_array(start) && !options.columns.empty())) {
    throw Error(name + " is a JSON array; `jq -c '.[]'` turns that into JSON Lines");
  }
  if (line == "{" && start.size() > 1) {
    throw Error(name + " is JSON spread over lines; `jq -c .` turns that into JSON Lines");
  }
  if (options.columns.empty()) return open_whole_objects(options, name);
  return {json_lines(options, name), {.kind = Heading::Kind::kJsonLines}};
}

}  // namespace

Layout::Frame Layout::frame(std::string_view text, bool /*is_last*/, size_t most,
                            std::vector<uint32_t>& ends) const {
  ends.resize(std::min(most, text.size()) + kEndsSlack);
  ends.resize(find_line_ends(text, ends));
  return {.bytes = ends.empty() ? 0 : ends.back(), .records = ends.size(), .lines = ends.size()};
}

std::string Layout::explain_rest(std::string_view /*rest*/) const {
  return "the record is cut short";
}

Opening open_layout(Stream& stream, const Input& input, size_t file) {
  const InputOptions& options = input.options();
  const std::string& name = input.name(file);
  if (input.is_being_copied()) return {std::make_shared<Bytes>()};
  if (options.raw) return {std::make_shared<RawKeys>()};
  const bool has_mark = stream.starts_with(kByteOrderMark);
  while (stream.starts_with(kByteOrderMark)) stream.skip(kByteOrderMark.size());
  if (stream.ahead().empty()) return open_lines(Heading::Kind::kNothing);
  const std::optional format = stated_format(options, name);
  if (format == Format::kLines) return open_lines();
  if (!format && options.columns.empty()) {
    return starts_with_object(stream) ? open_whole_objects(options, name) : open_lines();
  }

  const std::string_view start = first_text(stream);
  if (start.empty() && stream.ahead().size() < kMiB) {
    if (options.columns.empty()) return open_lines();
    stream.skip(stream.ahead().size());  // A blank file has no rows, whatever their columns.
    return open_lines(Heading::Kind::kNothing);
  }
  if (format ? format == Format::kJsonLines : start.starts_with('{') || is_json_array(start)) {
    return open_json(start, options, name);
  }
  if (!format && options.may_be_list()) {
    check_is_list(stream, options, name);
    return open_lines();
  }
  Opening opening = open_table(stream, options, format.value_or(Format::kCsv), name);
  // Without its mark, a spreadsheet would take the output for another encoding.
  if (has_mark) opening.heading.text.insert(0, kByteOrderMark);
  return opening;
}

bool split_records(Block& block) {
  return split(block, [](size_t /*i*/, std::string_view /*record*/) {});
}

void split_whole_records(Block& block) {
  block.columns.resize(1);
  block.columns[0].resize(block.ends.size());
  split(block, [keys = block.columns[0].data()](size_t i, std::string_view record) {
    keys[i] = without_line_end(record);
  });
}

void refuse_whole_records(const InputOptions& options, std::string_view name,
                          std::string_view reason) {
  throw Error(fmt::format(
      "{} {}; give {} NAME if the keys are a field, or --format lines if they are whole lines",
      name, reason, options.option("column")));
}

std::string_view key_file_remedy(const InputOptions& options) {
  return options.may_be_list()
             ? ". Give --key-column NAME if the keys are a column, or --key-lines "
               "if they are whole lines"
             : "";
}

}  // namespace bloomline::records
