#include "records/header.h"

#include <bloomline/errors.h>
#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "bloomline/records/text.h"
#include "records/line_ends.h"
#include "records/row.h"
#include "records/table.h"

namespace bloomline::records {
namespace {

// How far down the header may be. Without a bound, a misspelt name would cost the whole input.
constexpr size_t kMostRowsAboveHeader = 1000;
constexpr size_t kMostHeaderBytes = 256 * kKiB;
// A name takes 32 bytes, however short it is, and they must all fit in the least --memory.
constexpr size_t kMostColumns = 40'000;

// One row, as read with one separator.
struct Reading {
  Dialect dialect;
  std::vector<std::string> names;  // Empty if the row is malformed or past a limit.
  bool is_past_limit = false;
  size_t bytes = 0;
  size_t spaced_fields = 0;
  std::vector<size_t> matches;  // The fields that have the column's name.

  [[nodiscard]] auto merit() const {
    return std::tuple(!matches.empty(), is_past_limit, names.size());
  }
};

std::vector<size_t> find_matches(std::span<const std::string> names, std::string_view column) {
  std::vector<size_t> exact;
  std::vector<size_t> in_another_case;
  for (size_t i = 0; i < names.size(); ++i) {
    if (equal_ignoring_case(names[i], column)) {
      (names[i] == column ? exact : in_another_case).push_back(i);
    }
  }
  return exact.empty() ? in_another_case : exact;
}

// Reads the rows at the top of a stream, and leaves them in it.
class Top {
 public:
  Top(Stream& stream, std::string separators, bool has_quotes, std::string_view column)
      : stream_(stream),
        separators_(std::move(separators)),
        has_quotes_(has_quotes),
        column_(trim(column)) {}

  // The bytes of the rows read so far.
  [[nodiscard]] std::string_view passed() const { return std::string_view(text_).substr(0, at_); }

  // The next row, by the separator that finds the column, or else the most fields.
  std::optional<Reading> next() {
    if (at_ == text_.size() && !fetch()) return std::nullopt;
    Reading best = read(separators_[0]);
    for (const char separator : separators_.substr(1)) {
      if (Reading other = read(separator); other.merit() > best.merit()) best = std::move(other);
    }
    at_ = best.names.empty() ? std::min(text_.find('\n', at_), text_.size() - 1) + 1
                             : at_ + best.bytes;
    return best;
  }

 private:
  // Spaces are users' text, unless the header has one after every separator.
  Reading read(char separator) {
    Dialect dialect{.separator = separator, .has_quotes = has_quotes_};
    Reading plain = read(dialect);
    dialect.is_spaced = plain.names.size() > 1 && plain.spaced_fields + 1 == plain.names.size();
    if (dialect.is_spaced) return read(dialect);
    return plain;
  }

  Reading read(Dialect dialect) {
    for (;;) {
      Reading reading;
      reading.dialect = dialect;
      Row row(std::string_view(text_).substr(at_), dialect);
      while (row.state() == Row::State::kMoreFields && reading.names.size() < kMostColumns) {
        const Field field = row.next();
        if (!reading.names.empty() && field.text.starts_with(' ')) ++reading.spaced_fields;
        std::string name(field.text);
        reading.names.emplace_back(trim(field.unescape(name.data())));
      }
      if (row.state() == Row::State::kIncomplete && fetch()) continue;
      if (row.state() != Row::State::kComplete) {
        Reading none;
        none.is_past_limit = row.state() == Row::State::kMoreFields || is_in_long_line();
        return none;
      }
      reading.bytes = row.end() - &text_[at_];
      reading.matches = find_matches(reading.names, column_);
      return reading;
    }
  }

  // The bound on bytes cuts some line of any large file. This is for one that is itself to blame.
  [[nodiscard]] bool is_in_long_line() const {
    return text_.size() - at_ > kMostHeaderBytes / 2 && text_.find('\n', at_) == std::string::npos;
  }

  bool fetch() {
    if (text_.size() > kMostHeaderBytes) return false;
    if (stream_.ahead().size() > text_.size() || stream_.fetch()) {
      text_ += stream_.ahead().substr(text_.size());
      return true;
    }
    if (text_.empty() || text_.ends_with('\n')) return false;
    text_ += '\n';
    return true;
  }

  Stream& stream_;
  std::string separators_;
  bool has_quotes_;
  std::string_view column_;
  std::string text_;
  size_t at_ = 0;
};

// The first wins a tie, as when there is only one column.
std::string separators_to_try(const InputOptions& options, std::string_view name) {
  if (options.separator) return {*options.separator};
  return name.find(".tsv") != std::string_view::npos ? "\t,;|" : ",\t;|";
}

}  // namespace

std::optional<Opening> open_table(Stream& stream, const InputOptions& options,
                                  const std::string& name) {
  const std::string& column = options.column.value();
  Top top(stream, separators_to_try(options, name), !options.no_quotes, column);
  std::vector<std::string> likeliest_header;
  size_t most_names = 0;
  for (size_t row = 0; row <= kMostRowsAboveHeader; ++row) {
    const size_t row_start = top.passed().size();
    std::optional reading = top.next();
    if (!reading) break;
    if (has_only_returns(stream.ahead())) {
      throw Error(fmt::format("{} {}", name, kOnlyReturns));
    }
    if (reading->is_past_limit) {
      throw Error(fmt::format(
          "{}, line {}: the row is past the limit for a header, which is {} columns within the "
          "first {}{}",
          name, 1 + count_line_ends(top.passed().substr(0, row_start)), kMostColumns,
          format_size(kMostHeaderBytes),
          likeliest_header.empty() ? "; select fewer columns first"
                                   : fmt::format(", and the rows above have no column {}, only {}",
                                                 excerpt(column), list_of(likeliest_header))));
    }
    if (reading->matches.size() > 1) {
      throw Error(fmt::format("{}, line {}: columns {} and {} are both named {}; rename one", name,
                              count_line_ends(top.passed()), reading->matches[0] + 1,
                              reading->matches[1] + 1, excerpt(column)));
    }
    if (reading->matches.size() == 1) {
      stream.skip(std::min(top.passed().size(), stream.ahead().size()));
      return Opening{table(reading->dialect, reading->matches[0], reading->names.size()),
                     std::string(top.passed()), std::move(reading->names)};
    }
    std::erase(reading->names, "");
    if (reading->names.size() > most_names) {
      most_names = reading->names.size();
      likeliest_header = std::move(reading->names);
    }
  }

  if (options.column_is_optional) return std::nullopt;
  if (trim(stream.ahead()).empty() && !stream.fetch()) {
    stream.skip(stream.ahead().size());  // An empty file has no rows, whatever their columns.
    return std::nullopt;
  }
  const bool has_more = stream.ahead().size() > top.passed().size() || stream.fetch();
  throw Error(fmt::format(
      "{} has no column {}{}{}", name, excerpt(column),
      has_more ? fmt::format(" in its first {} rows and {}, the limit for a header",
                             kMostRowsAboveHeader, format_size(kMostHeaderBytes))
               : "",
      likeliest_header.empty() ? "" : "; its columns are " + list_of(likeliest_header)));
}

}  // namespace bloomline::records
