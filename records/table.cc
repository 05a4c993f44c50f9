#include "records/table.h"

#include <bloomline/errors.h>
#include <fmt/format.h>

#include <algorithm>
#include <atomic>

#include "bloomline/records/text.h"
#include "records/delimiters.h"
#include "records/fields.h"

namespace bloomline::records {
namespace {

constexpr size_t kNone = std::string_view::npos;

// Where quoting is in doubt, a quote that stays open over this many lines that each look like a row
// is plain text. More lines make that surer, and hold up a slow pipe for longer.
constexpr size_t kLinesThatShowNoQuoting = 64;
// How far below a header that may be a title the true header is looked for.
constexpr size_t kLinesThatMayHoldHeader = 20;

std::string_view first_line(std::string_view text) { return text.substr(0, text.find('\n') + 1); }

// What a walk through one row's fields found.
struct Walk {
  size_t count = 0;
  bool is_complete = false;
  bool has_surplus = false;  // A filled field past the table's width.
  bool has_quotes = false;
  bool has_quoted_key = false;
  bool has_needless_quotes = false;  // Around a field of the key, where quoting is in doubt.
};

class Table final : public Layout {
 public:
  explicit Table(TableShape shape) : shape_(std::move(shape)) {
    for (const size_t place : shape_.key_places) least_fields_ = std::max(least_fields_, place + 1);
  }

  // Lines without a quote are rows. Only the others need a look, to join those of one row.
  Frame frame(std::string_view text, bool is_last, size_t most,
              std::vector<uint32_t>& ends) const override {
    const Frame lines = Layout::frame(text, is_last, most, ends);
    size_t quote = text.substr(0, lines.bytes).find('"');
    if (quote == kNone || shape_.dialect.quoting == Quoting::kNever) return lines;
    if (are_lines_rows(text.substr(0, lines.bytes), shape_.dialect.separator)) return lines;

    size_t rows = 0;
    uint32_t start = 0;
    for (size_t line = 0; line < lines.lines; ++line) {
      uint32_t end = ends[line];
      if (end <= start) continue;
      if (quote < end) {
        const char* row_end = end_of_row(without_marks(text.substr(start)), &text[quote],
                                         &text[end - 1] + 1, is_last);
        if (row_end == nullptr) break;
        end = row_end - text.data();
        quote = text.find('"', end);
      }
      ends[rows++] = start = end;
    }
    ends.resize(rows);
    return {.bytes = start, .records = rows, .lines = count_line_ends(text.substr(0, start))};
  }

  void parse(Block& block) const override {
    if (shape_.key_places.empty()) return parse_whole_rows(block);
    const bool has_marks = split_records(block);
    if (shape_.header && has_marks) drop_joined_headers(block);
    if (shape_.header && shape_.header->may_be_title) check_for_true_header(block);
    std::erase_if(block.records, [&](std::string_view record) { return is_empty(record); });

    FieldFiller filler(shape_, block);
    std::vector<Field> key(shape_.key_places.size());
    for (const uint32_t row : filler.read_regular_rows()) {
      read_row(block.records[row], key, block);
      for (size_t part = 0; part < key.size(); ++part) filler.put(part, row, key[part]);
    }
  }

  [[nodiscard]] std::string explain_rest(std::string_view /*rest*/) const override {
    return "a quote is opened and never closed; if quotes are plain text here, give --no-quotes";
  }

 private:
  [[nodiscard]] bool is_quoting_in_doubt() const {
    return shape_.dialect.quoting == Quoting::kIfSound;
  }

  // Whether every writer that quotes would put this text in quotes. Some do so for empty text.
  [[nodiscard]] bool needs_quotes(std::string_view text) const {
    return text.empty() || text.find(shape_.dialect.separator) != kNone ||
           text.find_first_of("\"\r\n") != kNone;
  }

  // Null if it takes more text to tell.
  const char* end_of_row(std::string_view text, const char* first_quote, const char* line_end,
                         bool is_last) const {
    // The fields before the first quote need no look, if that opens a field.
    const bool opens_field =
        first_quote > text.data() && first_quote[-1] == shape_.dialect.separator;
    Row row(opens_field ? text.substr(first_quote - text.data()) : text, shape_.dialect,
            line_end - 1);
    while (row.state() == Row::State::kMoreFields) row.next();
    const bool is_open = row.state() == Row::State::kIncomplete;
    const char* end = is_open ? nullptr : row.end();
    if (!is_quoting_in_doubt() || end == line_end) return end;
    const bool is_plain = row.state() == Row::State::kTextAfterQuote || (is_open && is_last) ||
                          shows_no_quoting(is_open ? text : text.substr(0, end - text.data()));
    return is_plain ? line_end : end;
  }

  [[nodiscard]] bool shows_no_quoting(std::string_view text) const {
    for (size_t i = 0; i < kLinesThatShowNoQuoting; ++i) {
      const std::string_view line = first_line(text);
      if (shape_.width < 2 || line.empty()) return false;
      if (walk_without_quotes(line, {}).count != shape_.width) return false;
      text.remove_prefix(line.size());
    }
    return true;
  }

  void parse_whole_rows(Block& block) const {
    split_whole_records(block);
    if (block.text.find('"') == kNone) return;
    if (!is_quoting_in_doubt() && are_lines_rows(block.text, shape_.dialect.separator)) return;
    for (const std::string_view record : block.records) {
      if (record.find('"') != kNone) read_row(record, {}, block);
    }
  }

  // `cat a.csv b.csv` leaves the second header among the rows. Its byte order mark gives it away.
  void drop_joined_headers(Block& block) const {
    std::erase_if(block.records, [&](std::string_view record) {
      if (record.data() == block.text.data() || record.data()[-1] == '\n') return false;
      if (trim(record) == shape_.header->text) return true;
      if (read_top_row(record, shape_.header->search).found == 0) return false;
      block.fail(record,
                 "another table starts here, under a different header; give the files one "
                 "by one, and not joined");
    });
  }

  void check_for_true_header(const Block& block) const {
    const TableShape::Header& header = *shape_.header;
    uint64_t below = block.first_line - header.line;
    for (size_t i = 0; i < block.records.size() && below <= kLinesThatMayHoldHeader; ++i) {
      const TopRow row = read_top_row(block.records[i], header.search);
      if (row.found == shape_.key_places.size() && row.filled > header.filled) {
        block.fail(block.records[i],
                   fmt::format("this row may be the header, and row {0} a title; say which is the "
                               "header with {1} {0} or {1} {2}",
                               header.row, header.option, header.row + below));
      }
      below += count_line_ends(block.records[i]);
    }
  }

  // In a table of one column, `""` is how a row without a key is written.
  [[nodiscard]] bool is_empty(std::string_view record) const {
    if (record[0] == '"' && shape_.width == 1) return false;
    if (record[0] > ' ' && record[0] != shape_.dialect.separator && record[0] != '"') return false;
    Row row(record, shape_.dialect);
    while (row.state() == Row::State::kMoreFields) {
      if (!trim(row.next().text).empty()) return false;
    }
    return row.state() == Row::State::kComplete;
  }

  // Puts the key's fields into `key`, unless that is empty.
  [[nodiscard, gnu::always_inline]] Walk walk(std::string_view record, Dialect dialect,
                                              std::span<Field> key) const {
    Row row(record, dialect, &record.back());
    const size_t width = shape_.width;
    const size_t last_key_place = least_fields_ - 1;
    Walk found;
    for (; row.state() == Row::State::kMoreFields; ++found.count) {
      const Field field = row.next();
      for (size_t part = 0; found.count <= last_key_place && part < key.size(); ++part) {
        if (shape_.key_places[part] != found.count) continue;
        key[part].text = {field.text.data(), field.text.size()};
        key[part].has_doubled_quotes = field.has_doubled_quotes;
        found.has_quoted_key |= field.is_quoted;
        if (field.is_quoted && is_quoting_in_doubt())
          found.has_needless_quotes |= !needs_quotes(field.text);
      }
      found.has_quotes |= field.is_quoted;
      if (found.count >= width && !field.text.empty()) found.has_surplus = true;
    }
    found.is_complete = row.state() == Row::State::kComplete;
    return found;
  }

  [[nodiscard]] Walk walk_without_quotes(std::string_view line, std::span<Field> key) const {
    return walk(line, {shape_.dialect.separator, Quoting::kNever, shape_.dialect.is_spaced}, key);
  }

  void read_row(std::string_view record, std::span<Field> key, const Block& block) const {
    Walk found = walk(record, shape_.dialect, key);
    if (found.has_quotes && is_quoting_in_doubt())
      found = settle_quoting(record, found, key, block);
    // A separator too many may have moved another field to the key's place.
    if (found.has_surplus && shape_.header) {
      block.fail(record,
                 fmt::format("the row has more fields than the header's {}; a field with {:?} in "
                             "it needs quotes, and if row {} is not the header, give {} N",
                             shape_.width, shape_.dialect.separator, shape_.header->row,
                             shape_.header->option));
    }
    if (!found.is_complete) {
      block.fail(record,
                 "text follows a closing quote; a quote within quotes is written twice, and if "
                 "quotes are plain text here, give --no-quotes");
    }
    if (found.count < least_fields_) {
      block.fail(record, fmt::format("the row ends after field {}, but the key is field {}",
                                     found.count, least_fields_));
    }
  }

  // Takes the one sound reading of a row in which a field starts with a quote.
  [[gnu::noinline]] Walk settle_quoting(std::string_view record, Walk quoted, std::span<Field> key,
                                        const Block& block) const {
    const bool is_one_line = first_line(record).size() == record.size();
    if (!is_one_line && could_be_several_rows(record, quoted)) {
      block.fail(record,
                 "these lines are one row if quotes enclose a field, and several if quotes are "
                 "plain text; say which with --quotes or --no-quotes");
    }
    const bool is_plain =
        !quoted.is_complete || (is_one_line && quoted.count < shape_.width &&
                                walk_without_quotes(record, {}).count == shape_.width);
    if (!is_plain && quoted.has_needless_quotes) {
      block.fail(record,
                 "the key is in quotes that it does not need, so they may be part of it; give "
                 "--no-quotes if they are, or --quotes if they are not");
    }
    if (is_plain && !has_plain_quotes_) has_plain_quotes_ = true;
    if (!is_plain && (quoted.has_quoted_key || !is_one_line) && !relies_on_quotes_) {
      relies_on_quotes_ = true;
    }
    if (has_plain_quotes_ && relies_on_quotes_) {
      throw Error(fmt::format(
          "{} has quotes that must be plain text, and others that may enclose a field; give "
          "--no-quotes if all are plain text, or --quotes to find the malformed row",
          block.file_name));
    }
    return is_plain ? walk_without_quotes(record, key) : quoted;
  }

  [[nodiscard]] bool could_be_several_rows(std::string_view record, const Walk& quoted) const {
    const auto separators =
        static_cast<size_t>(std::ranges::count(record, shape_.dialect.separator));
    if (shape_.width > 1 && separators < quoted.count) return false;
    for (std::string_view line; !record.empty(); record.remove_prefix(line.size())) {
      line = first_line(record);
      const Walk plain = walk_without_quotes(line, {});
      const bool is_row = plain.count >= least_fields_ && !(plain.has_surplus && shape_.header);
      if (!is_row && !trim(line).empty()) return false;
    }
    return true;
  }

  TableShape shape_;
  size_t least_fields_ = 1;
  mutable std::atomic<bool> has_plain_quotes_ = false;
  mutable std::atomic<bool> relies_on_quotes_ = false;
};

}  // namespace

std::shared_ptr<const Layout> table(TableShape shape) {
  return std::make_shared<Table>(std::move(shape));
}

}  // namespace bloomline::records
