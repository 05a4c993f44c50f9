#include "records/header.h"

#include <bloomline/errors.h>
#include <fmt/format.h>

#include <algorithm>

#include "bloomline/records/sizes.h"
#include "bloomline/records/text.h"
#include "records/delimiters.h"
#include "records/notation.h"
#include "records/table.h"
#include "records/top_row.h"

namespace bloomline::records {
namespace {

// How far down the header may be. Without a bound, a misspelt name would cost the whole input.
constexpr size_t kMostRowsAboveHeader = 1000;
constexpr size_t kMostHeaderBytes = 256 * kKiB;
// How many rows are looked at for a sign that a file is not what it was taken for.
constexpr size_t kRowsToSample = 100;

constexpr std::string_view kSeparators = ",\t;|";

// A row, and where it is.
struct Placed : TopRow {
  size_t number = 0;  // From 1, as in a spreadsheet.
  size_t start = 0;

  [[nodiscard]] size_t end() const { return start + bytes; }
};

// Reads the rows at the top of a stream, and leaves them in it.
class Top {
 public:
  // The writer of a pipe may wait for our answer, so only the rows that we cannot do without are
  // waited for.
  enum class Patience { kWait, kTakeWhatCame };

  Top(Stream& stream, RowSearch search) : stream_(stream), search_(std::move(search)) { fetch(); }

  [[nodiscard]] const RowSearch& search() const { return search_; }
  [[nodiscard]] std::string_view text() const { return text_; }
  [[nodiscard]] size_t line_of(const Placed& row) const {
    return 1 + count_line_ends(text().substr(0, row.start));
  }

  // Give `Placed{}` for the first row.
  std::optional<Placed> after(const Placed& above, Patience patience) {
    const bool waits = patience == Patience::kWait;
    const size_t start = above.end();
    if (start == text_.size() && !(waits && fetch())) return std::nullopt;
    for (;;) {
      Placed row{read_top_row(text().substr(start), search_), above.number + 1, start};
      if (!row.is_cut_short) return row;
      if (!waits) return std::nullopt;
      if (fetch()) continue;
      // The bound on bytes cuts some line of any large file, which is to blame only if it is long.
      if (text_.find('\n', start) != std::string::npos) return row;
      row.is_too_wide = true;
      return row.bytes > kMostHeaderBytes / 2 ? std::optional(row) : std::nullopt;
    }
  }

  // The same, past any blank rows.
  std::optional<Placed> filled_after(const Placed& above, Patience patience) {
    std::optional row = after(above, patience);
    while (row && row->filled == 0 && !row->is_too_wide) row = after(*row, patience);
    return row;
  }

 private:
  bool fetch() {
    if (text_.size() > kMostHeaderBytes) return false;
    if (stream_.ahead().size() > text_.size() || stream_.fetch()) {
      text_ += stream_.ahead().substr(text_.size(), kMostHeaderBytes / 4);
      return true;
    }
    if (text_.empty() || text_.ends_with('\n')) return false;
    text_ += '\n';
    return true;
  }

  Stream& stream_;
  RowSearch search_;
  std::string text_;
};

constexpr auto kWait = Top::Patience::kWait;
constexpr auto kTakeWhatCame = Top::Patience::kTakeWhatCame;

RowSearch search_for(const InputOptions& options, Format format) {
  RowSearch search{.separators = std::string(kSeparators), .quoting = options.quoting};
  if (format == Format::kTsv) {
    search.separators = options.format ? "\t" : "\t,;|";
    search.favours_first = true;
  }
  if (options.separator) search.separators = std::string(1, *options.separator);
  if (!options.no_header) search.columns = options.columns;
  return search;
}

// 0 unless the text is a whole number.
size_t position_in(std::string_view text) { return parse_number<size_t>(text).value_or(0); }

bool is_number(std::string_view text) {
  return text.find_first_of("0123456789") != std::string_view::npos &&
         text.find_first_not_of("0123456789+-.,") == std::string_view::npos;
}

Heading heading_of(Heading::Kind kind, TopRow row) {
  while (!row.fields.empty() && row.fields.back().empty()) row.fields.pop_back();
  const bool has_several = row.fields.size() > 1;
  return {.kind = kind,
          .names = std::move(row.fields),
          .separator = has_several ? std::optional(row.dialect.separator) : std::nullopt};
}

// Why a row that is written as `text` may not be a key as it stands. Empty if there is no reason.
std::string_view sign_of_table(const TopRow& row, std::string_view text) {
  if (row.found > 0) return "holds the column's name";
  if (row.fields.size() > 1) return "holds a separator";
  text = trim(text);
  return text.size() > 1 && text.starts_with('"') && text.ends_with('"') ? "is in double quotes"
                                                                         : "";
}

class Opener {
 public:
  Opener(Stream& stream, const InputOptions& options, Format format, const std::string& name)
      : stream_(stream),
        options_(options),
        name_(name),
        top_(stream, search_for(options, format)) {}

  Opening open() {
    if (options_.columns.empty()) return open_whole_rows();
    return options_.no_header ? open_by_position() : open_by_name();
  }

 private:
  // Every row is a record, so a title does no harm. The separator tells where quotes may open.
  Opening open_whole_rows() {
    const Placed row = options_.header_row ? row_at(*options_.header_row) : typical_row();
    const auto kind =
        options_.no_header ? Heading::Kind::kHeaderlessTable : Heading::Kind::kWholeRows;
    Heading heading = heading_of(kind, row);
    for (Placed top; !options_.no_header && top.number < row.number;) {
      top = top_.after(top, kWait).value();
      heading.top_rows.emplace_back(top_.text().substr(top.start, top.bytes));
    }
    return {table({.dialect = row.dialect, .width = row.fields.size()}), std::move(heading)};
  }

  // The first row with several fields, and as many as the next. Failing that, the first of all.
  Placed typical_row() {
    std::optional row = top_.filled_after({}, kWait);
    Placed first = row.value_or(Placed{read_top_row("\n", top_.search())});
    while (row && row->number < kRowsToSample) {
      std::optional next = top_.filled_after(*row, kTakeWhatCame);
      if (next && row->filled > 1) {
        const RowSearch same{{row->dialect.separator}, false, options_.quoting};
        const TopRow below = read_top_row(top_.text().substr(next->start), same);
        if (below.fields.size() == row->fields.size() && below.filled <= row->filled + 1)
          return *row;
      }
      row = std::move(next);
    }
    return first;
  }

  Opening open_by_position() {
    const Placed first = top_.filled_after({}, kWait).value_or(Placed{});
    check_width(first);
    for (const char other : top_.search().separators) {
      if (other == first.dialect.separator || top_.search().favours_first) continue;
      const RowSearch search{{other}, false, options_.quoting};
      if (read_top_row(top_.text().substr(first.start), search).fields.size() < 2) continue;
      fail(first, fmt::format("either {:?} or {:?} may separate the fields; say which with {}",
                              first.dialect.separator, other, options_.option("separator")));
    }
    if (options_.key_file && options_.key_file->may_have_other_separator) check_one_column(first);
    TableShape shape{.dialect = first.dialect, .width = first.fields.size()};
    for (const std::string& column : options_.columns) {
      const size_t position = position_in(column);
      if (position == 0) {
        throw ArgumentError(
            fmt::format("with --no-header, a column is a position from 1 on, and {} is not",
                        excerpt_of(column)));
      }
      shape.key_places.push_back(position - 1);
    }
    return {table(std::move(shape)), heading_of(Heading::Kind::kHeaderlessTable, first)};
  }

  // Read by the wrong separator, each row of a table is one long key, which would match nothing.
  void check_one_column(const Placed& first) {
    if (first.fields.size() != 1) return;
    for (const char other : kSeparators) {
      if (other == first.dialect.separator || !splits_every_row(other, first)) continue;
      fail(first, fmt::format("the rows hold {0:?} and not {1:?}. Give --key-column N --no-header "
                              "--key-separator '{2}' if the keys are column N, or --key-lines if "
                              "they are whole lines",
                              other, first.dialect.separator,
                              other == '\t' ? "tab" : std::string(1, other)));
    }
  }

  bool splits_every_row(char separator, const Placed& first) {
    const RowSearch search{{separator}, false, options_.quoting};
    for (std::optional row = first; row && row->number < first.number + kRowsToSample;
         row = top_.filled_after(*row, kWait)) {
      if (read_top_row(top_.text().substr(row->start), search).fields.size() < 2) return false;
    }
    return true;
  }

  Opening open_by_name() {
    Placed header = options_.header_row ? row_at(*options_.header_row) : find_header();
    const std::string_view text = top_.text().substr(header.start, header.bytes);
    if (std::ranges::any_of(header.fields,
                            [](auto& field) { return field.find('\r') < field.size(); }) &&
        count_line_ends(text) == 1) {
      fail(header,
           "some lines end in a carriage return alone; pipe the file through `tr '\\r' '\\n'`");
    }
    if (!options_.quoting && text.starts_with('"') && !header.fields[0].starts_with('"')) {
      header.dialect.quoting = Quoting::kAlways;
    }

    TableShape shape{.dialect = header.dialect,
                     .width = header.fields.size(),
                     .key_places = key_places_in(header),
                     .header = TableShape::Header{.text = std::string(trim(text)),
                                                  .search = top_.search(),
                                                  .filled = header.filled,
                                                  .row = header.number,
                                                  .line = top_.line_of(header),
                                                  .option = header_option()}};
    shape.header->may_be_title =
        !options_.header_row && (shape.width == 1 || header.filled < shape.width);
    std::string above(top_.text().substr(0, header.end()));
    stream_.skip(std::min(above.size(), stream_.ahead().size()));
    Opening opening{table(std::move(shape)), heading_of(Heading::Kind::kTable, std::move(header))};
    opening.heading.text = std::move(above);
    return opening;
  }

  Placed row_at(uint64_t number) {
    std::optional row = top_.after({}, kWait);
    while (row && row->number < number) row = top_.after(*row, kWait);
    if (!row) {
      throw Error(fmt::format(
          "{} has no row {} in its first {}, the limit for a header; give its header's row with {}",
          name_, number, format_size(kMostHeaderBytes), header_option()));
    }
    check_width(*row);
    return *std::move(row);
  }

  Placed find_header() {
    std::optional<Placed> fullest_title;
    std::optional row = top_.filled_after({}, kWait);
    for (; row && row->number <= kMostRowsAboveHeader + 1; row = top_.filled_after(*row, kWait)) {
      check_width(*row);
      if (row->is_full() || (has_columns(*row) && !is_above_fuller(*row))) {
        if (fullest_title && !can_be_title(*fullest_title, *row)) refuse(*fullest_title);
        check_not_positions(*row);
        return *std::move(row);
      }
      if (!fullest_title || row->filled > fullest_title->filled) fullest_title = row;
    }
    refuse(fullest_title.value_or(Placed{}));
  }

  [[nodiscard]] bool has_columns(const TopRow& row) const {
    return row.found == options_.columns.size();
  }

  // Below a single name, a value such as "Mozilla (X11; Linux)" is no fuller row.
  bool is_above_fuller(const Placed& row) {
    const std::optional next = top_.filled_after(row, kTakeWhatCame);
    return next && next->filled > row.filled && (row.fields.size() > 1 || has_columns(*next));
  }

  // A row with a number in it is more likely data under a header that ends in a separator.
  static bool can_be_title(const TopRow& title, const TopRow& header) {
    return title.filled < header.filled &&
           (title.filled == 1 || std::ranges::none_of(header.fields, is_number));
  }

  void check_width(const Placed& row) const {
    if (!row.is_too_wide) return;
    fail(row, fmt::format("the row is past the limit for a header, which is {} columns within the "
                          "first {}; select fewer columns first",
                          RowSearch::kMostFields, format_size(kMostHeaderBytes)));
  }

  // Under `--column 1`, the row "1,5" may be a header as pandas writes them, or data.
  void check_not_positions(const Placed& row) const {
    for (const std::string& column : options_.columns) {
      const size_t position = position_in(column);
      if (!has_columns(row) || position == 0 || position > row.fields.size()) continue;
      fail(row, fmt::format("the column {} may be a position or a name; give --no-header if this "
                            "row is data, or {} {} if it is the header",
                            column, header_option(), row.number));
    }
  }

  std::vector<size_t> key_places_in(const Placed& header) {
    if (!has_columns(header)) refuse(header);
    std::vector<size_t> key_places;
    for (const std::string& column : options_.columns) {
      const std::vector places = places_of(column, header.fields);
      if (places.size() > 1) {
        fail(header, fmt::format("columns {} and {} are both named {}; rename one", places[0] + 1,
                                 places[1] + 1, excerpt_of(column)));
      }
      key_places.push_back(places[0]);
    }
    return key_places;
  }

  // For a file whose header, by the rule, is `header`, and is not the row that has the columns.
  [[noreturn]] void refuse(const Placed& header) {
    std::optional other = top_.filled_after({}, kTakeWhatCame);
    while (other && !(has_columns(*other) && other->number != header.number)) {
      other = top_.filled_after(*other, kTakeWhatCame);
    }
    if (has_columns(header)) {
      fail(header, fmt::format("this row may be the header or a title; if it is the header, give "
                               "{} {}, and otherwise the header's own number",
                               header_option(), header.number));
    }
    const auto missing = std::ranges::find_if(options_.columns, [&](const std::string& column) {
      return places_of(column, header.fields).empty();
    });
    // A row that holds the number 1 is no reason to think that `--column 1` names a column.
    if (position_in(*missing) > 0 && position_in(*missing) <= header.fields.size()) other.reset();
    std::string remedy =
        other
            ? fmt::format("If the header is row {0}, give {1} {0}", other->number, header_option())
            : fmt::format("If the header is another row, give {} N", header_option());
    remedy += ". If there is none, give --no-header, and the column's position from 1";
    if (options_.key_file) remedy += ", as in --key-column 1";
    if (!is_utf8(top_.text().substr(header.start, header.bytes))) {
      remedy += ". The header is not UTF-8; name its encoding with " + options_.option("encoding");
    }
    throw Error(fmt::format("{} has no column {}; its columns are {}. {}{}", name_,
                            excerpt_of(*missing), list_of(header.fields), remedy,
                            key_file_remedy(options_)));
  }

  [[nodiscard]] std::string header_option() const { return options_.option("header-row"); }

  [[noreturn]] void fail(const Placed& row, std::string_view problem) const {
    throw Error(fmt::format("{}, line {}: {}", name_, top_.line_of(row), problem));
  }

  Stream& stream_;
  const InputOptions& options_;
  const std::string& name_;
  Top top_;
};

}  // namespace

Opening open_table(Stream& stream, const InputOptions& options, Format format,
                   const std::string& name) {
  return Opener(stream, options, format, name).open();
}

void check_is_list(Stream& stream, const InputOptions& options, const std::string& name) {
  RowSearch search = search_for(options, Format::kCsv);
  search.separators += kSeparators;
  Top top(stream, std::move(search));
  for (auto row = top.after({}, kWait); row && row->number <= kRowsToSample;
       row = top.after(*row, kWait)) {
    const std::string_view sign = sign_of_table(*row, top.text().substr(row->start, row->bytes));
    if (sign.empty()) continue;
    throw Error(fmt::format(
        "{} may be a list of keys or a table, since line {} {}{}. For a table with no header, "
        "give the column's position, as in --key-column 1 --no-header",
        name, top.line_of(*row), sign, key_file_remedy(options)));
  }
}

}  // namespace bloomline::records
