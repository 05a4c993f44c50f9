#include "records/top_row.h"

#include <tuple>

#include "bloomline/records/text.h"

namespace bloomline::records {
namespace {

TopRow read_as(std::string_view text, Dialect dialect) {
  TopRow result;
  result.dialect = dialect;
  size_t spaced_fields = 0;
  Row row(text, dialect);
  while (row.state() == Row::State::kMoreFields && result.fields.size() < RowSearch::kMostFields) {
    const Field field = row.next();
    if (!result.fields.empty() && field.text.starts_with(' ')) ++spaced_fields;
    std::string value(field.text);
    result.filled += result.fields.emplace_back(trim(field.unescape(value.data()))).empty() ? 0 : 1;
  }
  // Spaces are users' text, unless there is one after every separator.
  if (!dialect.is_spaced && spaced_fields > 0 && spaced_fields + 1 == result.fields.size()) {
    dialect.is_spaced = true;
    return read_as(text, dialect);
  }
  if (row.state() == Row::State::kComplete) {
    result.bytes = row.end() - text.data();
    return result;
  }
  if (dialect.quoting == Quoting::kIfWellFormed) {
    result = read_as(text, {dialect.separator, Quoting::kNever});
    result.dialect.quoting = Quoting::kIfWellFormed;
  } else {
    result.fields = {};
    result.filled = 0;
    result.is_too_wide = row.state() == Row::State::kMoreFields;
    result.bytes = std::min(text.find('\n'), text.size() - 1) + 1;
  }
  result.is_cut_short = row.state() == Row::State::kIncomplete;
  return result;
}

TopRow read_with(char separator, std::string_view text, const RowSearch& search) {
  const bool is_csv = separator == ',' || separator == ';';
  TopRow row = read_as(text, {separator, search.quoting.value_or(is_csv ? Quoting::kAlways
                                                                        : Quoting::kIfWellFormed)});
  row.found = std::ranges::count_if(search.columns, [&](const std::string& name) {
    return !places_of(name, row.fields).empty();
  });
  return row;
}

}  // namespace

TopRow read_top_row(std::string_view text, const RowSearch& search) {
  // Between equals, a padded row wins: `Sales, 2024;` is more likely a title than two fields.
  const auto rank = [&](const TopRow& row) {
    return std::tuple(row.found, row.is_too_wide, row.fields.size(), !row.is_full());
  };
  TopRow best = read_with(search.separators[0], text, search);
  bool is_cut_short = best.is_cut_short;
  for (const char separator : search.separators.substr(1)) {
    TopRow other = read_with(separator, text, search);
    is_cut_short = is_cut_short || other.is_cut_short;
    const bool is_better =
        search.prefers_first_separator ? other.found > best.found : rank(other) > rank(best);
    if (is_better) best = std::move(other);
  }
  best.is_cut_short = is_cut_short;
  return best;
}

std::vector<size_t> places_of(std::string_view column, std::span<const std::string> fields) {
  column = trim(column);
  std::vector<size_t> exact;
  std::vector<size_t> in_another_case;
  for (size_t i = 0; i < fields.size(); ++i) {
    if (equal_ignoring_case(fields[i], column)) {
      (fields[i] == column ? exact : in_another_case).push_back(i);
    }
  }
  return exact.empty() ? in_another_case : exact;
}

}  // namespace bloomline::records
