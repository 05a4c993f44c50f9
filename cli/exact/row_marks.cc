#include "cli/exact/row_marks.h"

#include <bloomline/errors.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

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

std::bitset<256> usual_bytes_of(std::span<const std::string_view> records) {
  std::array<size_t, 256> records_with{};
  size_t count = 0;
  size_t bytes_read = 0;
  for (const std::string_view record : records) {
    if (bytes_read > 16 * kKiB) break;
    if (trim(record).empty()) continue;
    std::bitset<256> seen;
    for (const unsigned char byte : record) {
      records_with.at(byte) += seen[byte] ? 0 : 1;
      seen.set(byte);
    }
    ++count;
    bytes_read += record.size();
  }
  std::bitset<256> usual;
  for (size_t byte = 0; byte < usual.size(); ++byte)
    usual[byte] = 2 * records_with.at(byte) >= count;
  return usual;
}

}  // namespace

RowMarks::RowMarks(std::string name, std::span<const std::string_view> keys)
    : file_name_(std::move(name)), usual_bytes_(usual_bytes_of(keys)) {}

bool RowMarks::note(const Block& block) {
  is_due_ = is_due_ || block.starts_file;
  if (!is_due_ || block.is_raw() || block.blank_is_null || trim(block.text).empty()) return false;
  *this = RowMarks(std::string(block.file_name), block.records);
  mark_ = mark_of(block);
  if (mark_) usual_bytes_.set(static_cast<unsigned char>(*mark_));
  return true;
}

bool RowMarks::is_foreign_to(const RowMarks& other) const {
  return mark_ && !other.usual_bytes_.test(static_cast<unsigned char>(*mark_));
}

void RowMarks::check(std::span<const RowMarks> key_files, const RowMarks& input) {
  const auto could_match = [&](const RowMarks& keys) {
    return !input.is_foreign_to(keys) && !keys.is_foreign_to(input);
  };
  if (key_files.empty() || std::ranges::any_of(key_files, could_match)) return;
  const bool input_is_table = input.is_foreign_to(key_files[0]);
  const RowMarks& table = input_is_table ? input : key_files[0];
  const RowMarks& other = input_is_table ? key_files[0] : input;
  throw Error(fmt::format(
      "the keys of {} are whole rows with {:?} in them, which most of the first lines of {} lack. "
      "Give {} NAME if the keys are a column, or --format lines to compare whole lines",
      table.file_name_, table.mark_.value_or('"'), other.file_name_,
      input_is_table ? "--column" : "--key-column"));
}

}  // namespace bloomline::cli
