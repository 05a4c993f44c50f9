#include "records/header.h"

#include <bloomline/errors.h>
#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "bloomline/records/sizes.h"
#include "bloomline/records/text.h"
#include "records/delimiters.h"
#include "records/notation.h"
#include "records/preview.h"
#include "records/table.h"
#include "records/top_row.h"

namespace bloomline::records {
namespace {

// How far down the header may be. Without a bound, a misspelt name would cost the whole input.
constexpr size_t kMostRowsAboveHeader = 1000;
// How many rows are sampled to check the separator, or that a list is no table.
constexpr size_t kRowsToSample = 100;

constexpr std::string_view kSeparators = ",\t;|";

constexpr auto kWait = Preview::Patience::kWait;
constexpr auto kDoNotWait = Preview::Patience::kDoNotWait;

RowSearch search_for(const InputOptions& options, Format format) {
  RowSearch search{.separators = std::string(kSeparators), .quoting = options.quoting};
  if (format == Format::kTsv) {
    search.separators = options.format ? "\t" : "\t,;|";
    search.prefers_first_separator = true;
  }
  if (options.separator) search.separators = std::string(1, *options.separator);
  if (!options.no_header) search.columns = options.columns;
  return search;
}

// 0 unless the text is a whole number.
size_t position_in(std::string_view text) { return parse_number<size_t>(text).value_or(0); }

bool looks_like_number(std::string_view text) {
  return text.find_first_of("0123456789") != std::string_view::npos &&
         text.find_first_not_of("0123456789+-.,") == std::string_view::npos;
}

// Any ASCII character may be a separator, except those that are common in ids and addresses.
bool could_separate(unsigned char byte) {
  return byte < 0x80 && std::isalnum(byte) == 0 &&
         std::string_view("@._+-").find(byte) == std::string_view::npos;
}

// As the user would type it after --separator.
std::string spell(char separator) {
  return separator == '\t' ? "tab" : fmt::format("{:?}", separator);
}

Heading heading_of(Heading::Kind kind, TopRow row) {
  while (!row.fields.empty() && row.fields.back().empty()) row.fields.pop_back();
  const bool has_several = row.fields.size() > 1;
  return {.kind = kind,
          .names = std::move(row.fields),
          .separator = has_several ? std::optional(row.dialect.separator) : std::nullopt};
}

// Why a line of a list, written as `text`, may be a row of a table. Empty if there is no reason.
std::string_view sign_of_table(const TopRow& row, std::string_view text) {
  if (row.found > 0) return "holds the column's name";
  if (row.fields.size() > 1) return "holds a separator";
  return is_in_quotes(trim(text)) ? "is in double quotes" : "";
}

class TableOpener {
 public:
  TableOpener(Stream& stream, const InputOptions& options, Format format, const std::string& name)
      : stream_(stream),
        options_(options),
        name_(name),
        preview_(stream, search_for(options, format)) {}

  Opening open() {
    if (options_.columns.empty()) return open_whole_rows();
    return options_.no_header ? open_by_position() : open_by_name();
  }

 private:
  Opening open_whole_rows() {
    NumberedRow top = options_.header_row ? row_at(*options_.header_row) : find_top_row();
    const bool is_list = top.fields.size() < 2;
    if (!options_.no_header) assume_quoting_if_quoted(top);
    Opening opening{table({.dialect = top.dialect,
                           .width = top.fields.size(),
                           .keeps_doubtful_quotes = options_.is_only_file}),
                    heading_of(Heading::Kind::kHeaderlessTable, top)};
    Heading& heading = opening.heading;
    if (heading.separator && options_.whole_records == WholeRecords::kRefused) {
      refuse_whole_records(options_, name_, "has the columns " + list_of(heading.names));
    }
    const bool may_be_data =
        !options_.header_row && std::ranges::any_of(top.fields, looks_like_number);
    if (options_.no_header || (is_list && may_be_data)) return opening;

    heading.is_header_assumed = !options_.header_row;
    if (options_.whole_records == WholeRecords::kBelowHeader && (!is_list || options_.header_row)) {
      if (may_be_data) refuse_header_or_data(top, "a header seldom has a number in it");
      take_header(top, heading);
      return opening;
    }
    heading.kind = Heading::Kind::kWholeRows;
    for (NumberedRow row; row.number < top.number;) {
      row = preview_.after(row, kWait).value();
      heading.top_rows.emplace_back(preview_.text_of(row));
    }
    return opening;
  }

  // The header of a table whose column names we do not know, or its first row if it has none. It is
  // a typical row, or else one above that, which is no title since it fills all the columns.
  NumberedRow find_top_row() {
    NumberedRow typical = typical_row();
    if (!starts_columns(typical)) return first_row_as_list(typical.dialect);
    for (std::optional row = preview_.filled_after({}, kWait); row && row->number < typical.number;
         row = preview_.filled_after(*row, kWait)) {
      static_cast<TopRow&>(*row) = preview_.split_at(typical.dialect.separator, *row);
      if (row->is_full() && row->fields.size() >= typical.fields.size()) return *row;
      // Rows above the header are never compared, so a wrong guess would miss their keys.
      const bool skips_titles =
          options_.whole_records == WholeRecords::kBelowHeader && !options_.no_header;
      if (skips_titles && row->filled > 1) refuse_header_or_title(*row);
    }
    return typical;
  }

  // Whether most rows from `top` on have its separator. A list may have a comma in a few lines.
  bool starts_columns(const NumberedRow& top) {
    int lead = 0;  // Rows with several fields, less those with one.
    for (std::optional row = top; row && row->number < top.number + kRowsToSample;
         row = preview_.filled_after(*row, kDoNotWait)) {
      lead += preview_.split_at(top.dialect.separator, *row).fields.size() > 1 ? 1 : -1;
    }
    return top.fields.size() > 1 && lead >= 0;
  }

  NumberedRow first_row_as_list(Dialect dialect) {
    NumberedRow first = preview_.filled_after({}, kWait).value_or(NumberedRow{});
    if (first.fields.size() > 1) first.fields = {std::string(trim(preview_.text_of(first)))};
    first.dialect = {dialect.separator, dialect.quoting};
    return first;
  }

  // A writer that quotes the header quotes the rows too.
  void assume_quoting_if_quoted(NumberedRow& header) const {
    if (!options_.quoting && preview_.text_of(header).starts_with('"') && !header.fields.empty() &&
        !header.fields[0].starts_with('"')) {
      header.dialect.quoting = Quoting::kAlways;
    }
  }

  // Moves the header and the rows above it from the stream to `heading`.
  void take_header(const NumberedRow& header, Heading& heading) {
    heading.kind = Heading::Kind::kTable;
    heading.text = preview_.text().substr(0, header.end());
    stream_.skip(std::min(header.end(), stream_.ahead().size()));
  }

  // The first row with several fields, and as many as the next. Failing that, the first of all.
  NumberedRow typical_row() {
    std::optional row = preview_.filled_after({}, kWait);
    NumberedRow first = row.value_or(NumberedRow{read_top_row("\n", preview_.search())});
    while (row && row->number < kRowsToSample) {
      std::optional next = preview_.filled_after(*row, kDoNotWait);
      if (next && row->filled > 1) {
        const TopRow below = preview_.split_at(row->dialect.separator, *next);
        if (below.fields.size() == row->fields.size() && below.filled <= row->filled + 1)
          return *row;
      }
      row = std::move(next);
    }
    return first;
  }

  Opening open_by_position() {
    const NumberedRow first = preview_.filled_after({}, kWait).value_or(NumberedRow{});
    check_width(first);
    for (const char other : preview_.search().separators) {
      if (other == first.dialect.separator || preview_.search().prefers_first_separator) continue;
      if (preview_.split_at(other, first).fields.size() < 2) continue;
      fail(first, fmt::format("either {:?} or {:?} may separate the fields; say which with {}",
                              first.dialect.separator, other, options_.option("separator")));
    }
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
    if (!is_separator_stated()) check_no_other_separator(first);
    return {table(std::move(shape)), heading_of(Heading::Kind::kHeaderlessTable, first)};
  }

  [[nodiscard]] bool is_separator_stated() const {
    if (options_.key_file) return !options_.key_file->may_have_other_separator;
    return options_.separator || options_.format == Format::kTsv;
  }

  // With the wrong separator, the row "ann@x:17" is one long key, which would match nothing.
  void check_no_other_separator(const NumberedRow& first) {
    const char separator = first.dialect.separator;
    for (std::optional row = first; row && row->number < first.number + kRowsToSample;
         row = preview_.filled_after(*row, kDoNotWait)) {
      const std::string_view text = trim(preview_.text_of(*row));
      const bool is_one_field = preview_.split_at(separator, *row).fields.size() == 1;
      if (!is_one_field || is_in_quotes(text) || std::ranges::none_of(text, could_separate))
        continue;
      fail(*row, fmt::format("{0} has no {1:?}, so its fields may have another separator. Name "
                             "that, as in {2} ':', or if the row is one field, give {2} {3}",
                             excerpt_of(text), separator, options_.option("separator"),
                             spell(separator)));
    }
  }

  Opening open_by_name() {
    NumberedRow header = options_.header_row ? row_at(*options_.header_row) : find_header();
    const std::string_view text = preview_.text_of(header);
    if (std::ranges::any_of(header.fields,
                            [](auto& field) { return field.find('\r') < field.size(); }) &&
        count_line_ends(text) == 1) {
      fail(header,
           "some lines end in a carriage return alone; pipe the file through `tr '\\r' '\\n'`");
    }
    assume_quoting_if_quoted(header);

    TableShape shape{.dialect = header.dialect,
                     .width = header.fields.size(),
                     .key_places = key_places_in(header),
                     .header = TableShape::Header{.text = std::string(trim(text)),
                                                  .search = preview_.search(),
                                                  .filled = header.filled,
                                                  .row = header.number,
                                                  .line = preview_.line_of(header),
                                                  .option = header_option()}};
    shape.header->may_be_title =
        !options_.header_row && (shape.width == 1 || header.filled < shape.width);
    Opening opening{table(std::move(shape)), heading_of(Heading::Kind::kTable, header)};
    take_header(header, opening.heading);
    return opening;
  }

  NumberedRow row_at(uint64_t number) {
    std::optional row = preview_.after({}, kWait);
    while (row && row->number < number) row = preview_.after(*row, kWait);
    if (!row) {
      throw Error(fmt::format(
          "{} has no row {} in its first {}, the limit for a header; give its header's row with {}",
          name_, number, format_size(Preview::kMostBytes), header_option()));
    }
    check_width(*row);
    return *std::move(row);
  }

  NumberedRow find_header() {
    std::optional<NumberedRow> fullest_title;
    std::optional row = preview_.filled_after({}, kWait);
    for (; row && row->number <= kMostRowsAboveHeader + 1;
         row = preview_.filled_after(*row, kWait)) {
      check_width(*row);
      if (row->is_full() || (has_columns(*row) && !is_above_fuller(*row))) {
        if (fullest_title && !can_be_title(*fullest_title, *row)) refuse(*fullest_title);
        check_not_positions(*row);
        return *std::move(row);
      }
      if (!fullest_title || row->filled > fullest_title->filled) fullest_title = row;
    }
    refuse(fullest_title.value_or(NumberedRow{}));
  }

  [[nodiscard]] bool has_columns(const TopRow& row) const {
    return row.found == options_.columns.size();
  }

  // Whether the next row has more filled fields, which makes this one a title. Under a header of
  // one column, a value such as "Mozilla (X11; Linux)" does not count as two fields.
  bool is_above_fuller(const NumberedRow& row) {
    const std::optional next = preview_.filled_after(row, kDoNotWait);
    return next && next->filled > row.filled && (row.fields.size() > 1 || has_columns(*next));
  }

  // Under "id,qty," the row "7,5,x" is fuller. But it has numbers, so it is data and no header.
  static bool can_be_title(const TopRow& title, const TopRow& header) {
    return title.filled < header.filled &&
           (title.filled == 1 || std::ranges::none_of(header.fields, looks_like_number));
  }

  void check_width(const NumberedRow& row) const {
    if (!row.is_too_wide) return;
    fail(row, fmt::format("the row is past the limit for a header, which is {} columns within the "
                          "first {}; select fewer columns first",
                          RowSearch::kMostFields, format_size(Preview::kMostBytes)));
  }

  // Under `--column 1`, the row "1,5" may be a header as pandas writes them, or data.
  void check_not_positions(const NumberedRow& row) const {
    for (const std::string& column : options_.columns) {
      const size_t position = position_in(column);
      if (!has_columns(row) || position == 0 || position > row.fields.size()) continue;
      refuse_header_or_data(row, fmt::format("the column {} may be a position or a name", column));
    }
  }

  [[noreturn]] void refuse_header_or_data(const NumberedRow& row, std::string_view doubt) const {
    fail(row, fmt::format("{}; give --no-header if this row is data, or {} {} if it is the header",
                          doubt, header_option(), row.number));
  }

  [[noreturn]] void refuse_header_or_title(const NumberedRow& row) const {
    fail(row, fmt::format("this row may be the header or a title; if it is the header, give {} {}, "
                          "and otherwise the header's own number",
                          header_option(), row.number));
  }

  std::vector<size_t> key_places_in(const NumberedRow& header) {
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

  // Throws the error for a `header` that lacks a column or may be a title. The message suggests
  // another row that has the columns, if there is one.
  [[noreturn]] void refuse(const NumberedRow& header) {
    std::optional other = preview_.filled_after({}, kDoNotWait);
    while (other && !(has_columns(*other) && other->number != header.number)) {
      other = preview_.filled_after(*other, kDoNotWait);
    }
    if (has_columns(header)) refuse_header_or_title(header);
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
    if (!is_utf8(preview_.text_of(header))) {
      remedy += ". The header is not UTF-8; name its encoding with " + options_.option("encoding");
    }
    throw Error(fmt::format("{} has no column {}; its columns are {}. {}{}", name_,
                            excerpt_of(*missing), list_of(header.fields), remedy,
                            key_file_remedy(options_)));
  }

  [[nodiscard]] std::string header_option() const { return options_.option("header-row"); }

  [[noreturn]] void fail(const NumberedRow& row, std::string_view problem) const {
    throw Error(fmt::format("{}, line {}: {}", name_, preview_.line_of(row), problem));
  }

  Stream& stream_;
  const InputOptions& options_;
  const std::string& name_;
  Preview preview_;
};

}  // namespace

Opening open_table(Stream& stream, const InputOptions& options, Format format,
                   const std::string& name) {
  return TableOpener(stream, options, format, name).open();
}

void check_is_list(Stream& stream, const InputOptions& options, const std::string& name) {
  RowSearch search = search_for(options, Format::kCsv);
  search.separators += kSeparators;
  Preview preview(stream, std::move(search));
  for (auto row = preview.after({}, kWait); row && row->number <= kRowsToSample;
       row = preview.after(*row, kWait)) {
    const std::string_view sign = sign_of_table(*row, preview.text_of(*row));
    if (sign.empty()) continue;
    throw Error(fmt::format(
        "{} may be a list of keys or a table, since line {} {}{}. For a table with no header, "
        "give the column's position, as in --key-column 1 --no-header",
        name, preview.line_of(*row), sign, key_file_remedy(options)));
  }
}

}  // namespace bloomline::records
