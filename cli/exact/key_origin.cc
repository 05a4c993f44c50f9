#include "cli/exact/key_origin.h"

#include <bloomline/errors.h>
#include <bloomline/set_file.h>
#include <fmt/format.h>

namespace bloomline::cli {
namespace {

// A note starts with this. A line follows with a letter for the empty parts, then the description.
constexpr std::string_view kNoteStart = "runs 2\n";
constexpr char kEmptyText = 't';
constexpr char kEmptyAsNull = 'n';
constexpr char kNoEmptyPart = '-';
constexpr size_t kMostDescriptionBytes = kMostNoteBytes / 4;

constexpr std::string_view kWholeRows = "whole rows separated by";

// A row's quotes are no part of its key, but a line's are, so the format matters.
std::string describe_whole_records(const Heading& heading) {
  if (!heading.is_table()) return "whole lines (--format lines)";
  if (!heading.separator) return "a table of one column (--format csv)";
  std::string text = fmt::format("{} {:?} (--format csv)", kWholeRows, *heading.separator);
  if (heading.kind == Heading::Kind::kHeaderlessTable) return text;
  text += " under the header";
  for (const std::string& name : heading.names) text += fmt::format(" {:?}", name);
  return text;
}

}  // namespace

KeyOrigin::KeyOrigin(const InputOptions& options) {
  for (const std::string& column : options.columns) {
    description_ += fmt::format("{}--column {:?}", description_.empty() ? "" : " ", trim(column));
  }
  description_ = description_.substr(0, kMostDescriptionBytes);
}

KeyOrigin KeyOrigin::take_from(std::string_view& note) {
  KeyOrigin origin;
  const size_t end = note.find('\n', kNoteStart.size() + 1);
  if (!note.starts_with(kNoteStart) || end == std::string_view::npos) {
    note = {};
    return origin;
  }
  const std::string_view line = note.substr(0, end).substr(kNoteStart.size());
  origin.has_empty_text_ = line[0] == kEmptyText;
  origin.has_empty_as_null_ = line[0] == kEmptyAsNull;
  origin.description_ = line.substr(1);
  note.remove_prefix(end + 1);
  return origin;
}

std::string KeyOrigin::note_after(const KeyOrigin& earlier) const {
  char empty_parts = kNoEmptyPart;
  if (has_empty_text_ || earlier.has_empty_text_) empty_parts = kEmptyText;
  if (has_empty_as_null_ || earlier.has_empty_as_null_) empty_parts = kEmptyAsNull;
  return fmt::format("{}{}{}\n", kNoteStart, empty_parts,
                     description_.empty() ? earlier.description_ : description_);
}

void KeyOrigin::note(const Block& block) {
  if (description_.empty() && (block.size() > 0 || block.heading->is_table())) {
    description_ = describe_whole_records(*block.heading).substr(0, kMostDescriptionBytes);
  }
  has_empty_text_ = has_empty_text_ || block.has_empty_text;
  has_empty_as_null_ = has_empty_as_null_ || block.has_empty_as_null;
}

bool KeyOrigin::differs_from(const KeyOrigin& state) const {
  return !description_.empty() && !state.description_.empty() &&
         description_ != state.description_ &&
         !equal_ignoring_case(description_, state.description_);
}

void KeyOrigin::check_columns(const KeyOrigin& state, std::string_view path) const {
  if (!differs_from(state)) return;
  throw Error(fmt::format(
      "the keys in {} come from {}, and this run's from {}; nothing was changed. Choose the key as "
      "before, or if it is the same key under another name, add --same-key to this run",
      path, state.description_, description_));
}

void KeyOrigin::check_whole_rows(const KeyOrigin& state, std::string_view path) const {
  if (!description_.starts_with(kWholeRows) || !state.description_.starts_with(kWholeRows) ||
      !differs_from(state)) {
    return;
  }
  throw Error(fmt::format(
      "the keys in {} come from {}, and the input has {}; save the input in that form too", path,
      state.description_, description_));
}

void KeyOrigin::check_empty_parts(const KeyOrigin& state, std::string_view path) const {
  if (state.has_empty_text_ && has_empty_as_null_) {
    throw Error(fmt::format(
        "a key in {} has JSON's \"\" for a part, which differs from the null that an empty field "
        "stands for here; give this input as JSON Lines without --empty-is-null, or make that file "
        "again with --empty-is-null",
        path));
  }
  if (has_empty_text_ && (has_empty_as_null_ || state.has_empty_as_null_)) {
    throw Error(fmt::format(
        "a key has JSON's \"\" for a part, which differs from the null that an empty field stands "
        "for in {}; give --empty-is-null to make them equal",
        has_empty_as_null_ ? "another input" : path));
  }
}

}  // namespace bloomline::cli
