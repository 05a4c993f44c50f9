#include "cli/exact/row_marks.h"

#include <bloomline/errors.h>
#include <fmt/core.h>

#include <algorithm>

namespace bloomline::cli {
namespace {

// Most rows must have it, since a list that is named as CSV may have a comma or a quote in some.
std::optional<char> mark_of(const Block& block) {
  if (!block.heading->is_table()) return std::nullopt;
  const char mark = block.heading->separator.value_or('"');
  const size_t marked = std::ranges::count_if(
      block.records, [&](std::string_view row) { return row.find(mark) < row.size(); });
  return marked > block.size() / 2 ? std::optional(mark) : std::nullopt;
}

}  // namespace

bool RowMarks::note(const Block& block) {
  is_due_ = is_due_ || block.starts_file;
  if (!is_due_ || block.is_raw() || block.blank_is_null || trim(block.text).empty()) return false;
  is_due_ = false;
  file_name_ = block.file_name;
  mark_ = mark_of(block);
  bytes_.reset();
  for (const unsigned char byte : block.text.substr(0, 16 * kKiB)) bytes_.set(byte);
  if (mark_) bytes_.set(static_cast<unsigned char>(*mark_));
  return true;
}

bool RowMarks::is_foreign_to(const RowMarks& other) const {
  return mark_ && other.bytes_.any() && !other.bytes_.test(static_cast<unsigned char>(*mark_));
}

void RowMarks::check(const RowMarks& keys, const RowMarks& input) {
  const auto check_side = [](const RowMarks& table, const RowMarks& other, const char* option) {
    if (!table.is_foreign_to(other)) return;
    throw Error(
        fmt::format("the keys of {} are whole rows with {:?} in them, which the first lines of {} "
                    "lack. Give {} "
                    "NAME if the keys are a column, or --format lines to compare whole lines",
                    table.file_name_, table.mark_.value(), other.file_name_, option));
  };
  check_side(input, keys, "--column");
  check_side(keys, input, "--key-column");
}

}  // namespace bloomline::cli
