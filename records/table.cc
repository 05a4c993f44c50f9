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
static_assert(Block::kPadding >= kEndsSlack);  // For `drop_needless_quotes`.

// Where quoting is in doubt, a quote that stays open over this many lines that each look like a row
// is plain text. More lines make that surer, and hold up a slow pipe for longer.
constexpr size_t kLinesThatShowNoQuoting = 64;
// How far below a header that may be a title the true header is looked for.
constexpr size_t kLinesThatMayHoldHeader = 20;

std::string_view first_line(std::string_view text) { return text.substr(0, text.find('\n') + 1); }

// What a walk through one row's fields found.
struct RowSummary {
  size_t count = 0;
  bool is_complete = false;
  bool has_extra_field = false;  // A filled field past the table's width.
  bool has_quotes = false;
  bool has_quoted_key = false;
  bool has_needless_quotes = false;  // Around a field of the key, where quoting is in doubt.
};

class Table final : public Layout {
 public:
  explicit Table(TableShape shape) : shape_(std::move(shape)) {
    for (const size_t place : shape_.key_places) least_fields_ = std::max(least_fields_, place + 1);
  }

  // A line without a quote is a row. Other lines are parsed, since a quoted field may span lines.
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
    return shape_.dialect.quoting == Quoting::kIfWellFormed;
  }

  // Whether every writer that quotes would put this text in quotes. Some do so for empty text.
  [[nodiscard]] bool needs_quotes(std::string_view text) const {
    return text.empty() || text.find(shape_.dialect.separator) != kNone ||
           text.find_first_of("\"\r\n") != kNone;
  }

  // The end of the row at the start of `text`, or null if it takes more text to tell.
  const char* end_of_row(std::string_view text, const char* first_quote, const char* line_end,
                         bool is_last) const {
    // If the first quote opens a field, parsing can start there.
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

  // Rows with the same fields get the same key, however they are written: `"1","a",` is `1,a`.
  void parse_whole_rows(Block& block) const {
    split_whole_records(block);
    const std::span keys = block.columns[0];
    const bool is_spaced = shape_.dialect.is_spaced;
    if (is_spaced || (shape_.dialect.quoting != Quoting::kNever && block.text.find('"') != kNone)) {
      const bool is_well_formed =
          !is_quoting_in_doubt() && are_lines_rows(block.text, shape_.dialect.separator);
      block.unescaped.grow_to(block.text.size() + kEndsSlack);
      char* out = block.unescaped.data();
      for (size_t i = 0; i < keys.size(); ++i) {
        const std::string_view record = block.records[i];
        const bool has_quote = record.find('"') != kNone;
        if (!has_quote && !is_spaced) continue;
        if (has_quote && !is_well_formed && !should_unquote(record, block)) continue;
        const std::optional bare =
            is_well_formed && !is_spaced
                ? drop_needless_quotes(keys[i], shape_.dialect.separator, out)
                : std::nullopt;
        keys[i] = bare ? *bare : write_key(record, out, block);
        out += keys[i].size();
      }
    }
    if (shape_.width < 2) return;
    for (std::string_view& key : keys) {
      while (key.ends_with(shape_.dialect.separator)) key.remove_suffix(1);
    }
  }

  // Whether the quotes of a row are no part of its key. Throws if the row is malformed.
  [[nodiscard]] bool should_unquote(std::string_view record, const Block& block) const {
    const bool has_quoted_field = read_row(record, {}, block).has_quotes;
    return !is_quoting_in_doubt() || (has_quoted_field && !shape_.keeps_doubtful_quotes);
  }

  // Writes a row to `out`, which has room for `record`, with quotes only around the fields that
  // could otherwise be misread. In a table of one column, the key is the field's value.
  std::string_view write_key(std::string_view record, char* const out, const Block& block) const {
    char* end = out;
    for (Row row(record, shape_.dialect, &record.back()); row.state() == Row::State::kMoreFields;) {
      const Field field = row.next();
      const bool is_last = row.state() != Row::State::kMoreFields;
      if (field.is_quoted && is_quoting_in_doubt() && !needs_quotes(field.text)) {
        refuse_needless_quotes(record, block);
      }
      const bool is_only_field = shape_.width == 1 && end == out && is_last;
      if (field.is_quoted && !is_only_field && could_be_misread(field.text)) {
        *end++ = '"';
        end += field.text.copy(end, field.text.size());
        *end++ = '"';
      } else if (field.has_doubled_quotes) {
        end += field.unescape(end).size();
      } else {
        end += field.text.copy(end, field.text.size());
      }
      if (!is_last) *end++ = shape_.dialect.separator;
    }
    return {out, end};
  }

  // Whether a field would read differently without its quotes.
  [[nodiscard]] bool could_be_misread(std::string_view text) const {
    return text.starts_with('"') || text.find(shape_.dialect.separator) != kNone ||
           text.find('\n') != kNone;
  }

  [[noreturn]] static void refuse_needless_quotes(std::string_view record, const Block& block) {
    block.fail(record,
               "the key is in quotes that it does not need, so they may be part of it; give "
               "--no-quotes if they are, or --quotes if they are not");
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
  [[nodiscard, gnu::always_inline]] RowSummary walk(std::string_view record, Dialect dialect,
                                                    std::span<Field> key) const {
    Row row(record, dialect, &record.back());
    const size_t width = shape_.width;
    const size_t last_key_place = least_fields_ - 1;
    RowSummary found;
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
      if (found.count >= width && !field.text.empty()) found.has_extra_field = true;
    }
    found.is_complete = row.state() == Row::State::kComplete;
    return found;
  }

  [[nodiscard]] RowSummary walk_without_quotes(std::string_view line, std::span<Field> key) const {
    return walk(line, {shape_.dialect.separator, Quoting::kNever, shape_.dialect.is_spaced}, key);
  }

  RowSummary read_row(std::string_view record, std::span<Field> key, const Block& block) const {
    RowSummary found = walk(record, shape_.dialect, key);
    if (found.has_quotes && is_quoting_in_doubt())
      found = choose_quoting(record, found, key, block);
    // A separator too many may have moved another field to the key's place.
    if (found.has_extra_field && shape_.header) {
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
    return found;
  }

  // For a row in which a field starts with a quote, and the file may not use quoting. Reads the
  // quote as quoting or as text, whichever makes sense, and throws if both do.
  [[gnu::noinline]] RowSummary choose_quoting(std::string_view record, RowSummary quoted,
                                              std::span<Field> key, const Block& block) const {
    const bool is_one_line = first_line(record).size() == record.size();
    if (!is_one_line && could_be_several_rows(record, quoted)) {
      block.fail(record,
                 "these lines are one row if quotes enclose a field, and several if quotes are "
                 "plain text; say which with --quotes or --no-quotes");
    }
    const bool is_plain =
        !quoted.is_complete || (is_one_line && quoted.count < shape_.width &&
                                walk_without_quotes(record, {}).count == shape_.width);
    if (!is_plain && quoted.has_needless_quotes) refuse_needless_quotes(record, block);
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

  [[nodiscard]] bool could_be_several_rows(std::string_view record,
                                           const RowSummary& quoted) const {
    const auto separators =
        static_cast<size_t>(std::ranges::count(record, shape_.dialect.separator));
    if (shape_.width > 1 && separators < quoted.count) return false;
    for (std::string_view line; !record.empty(); record.remove_prefix(line.size())) {
      line = first_line(record);
      const RowSummary plain = walk_without_quotes(line, {});
      const bool is_row = plain.count >= least_fields_ && !(plain.has_extra_field && shape_.header);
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
