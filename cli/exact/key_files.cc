#include "cli/exact/key_files.h"

#include <bloomline/errors.h>
#include <fmt/format.h>

#include <algorithm>

namespace bloomline::cli {
namespace {

using Kind = Heading::Kind;

constexpr size_t kKeysToSample = 100;
constexpr size_t kBytesToSample = kKiB;  // Of each key.

std::string_view whole_keys_of(const Heading& heading) {
  return heading.has_objects ? "whole JSON objects" : "whole rows of several columns";
}

}  // namespace

KeyFiles::Side::Side(const Block& first_block)
    : name(first_block.file_name),
      heading(first_block.heading),
      has_whole_keys(!first_block.blank_is_null) {}

bool KeyFiles::Side::note(const Block& block) {
  if (block.is_raw() || block.size() == 0) return false;
  const bool was_empty = !first_key;
  const bool had_empty_text = has_empty_text;
  if (was_empty) {
    const std::span keys = block.exact;
    const auto first = std::ranges::find_if_not(keys, [](auto key) { return key.empty(); });
    if (first != keys.end()) {
      first_key = trim(block.columns[0][first - keys.begin()].substr(0, kBytesToSample));
    }
    has_quoted_line =
        heading->kind == Kind::kLines &&
        std::ranges::any_of(std::span(block.columns[0]).first(std::min(keys.size(), kKeysToSample)),
                            is_in_quotes);
  }
  has_empty_text = has_empty_text || block.has_empty_text;
  return was_empty || has_empty_text != had_empty_text;
}

bool KeyFiles::Side::has_several_fields() const {
  return has_whole_keys && (heading->has_objects || heading->separator);
}

void KeyFiles::note(const Block& block) {
  if (block.starts_file) key_files_.emplace_back(block);
  key_files_.back().note(block);
}

void KeyFiles::note_saved(std::span<const std::string_view> keys) {
  for (const std::string_view key : keys) {
    if (saved_keys_.size() == kKeysToSample) return;
    if (!key.empty()) saved_keys_.emplace_back(key.substr(0, kBytesToSample));
  }
}

void KeyFiles::check(const Block& block, bool drops_matches) {
  if (block.starts_file) input_.emplace(block);
  Side& input = input_.value();
  if (!input.note(block) && !block.starts_file) return;
  if (input.heading->kind == Kind::kNothing) return;
  check_saved(input);
  for (const Side& keys : key_files_) {
    if (!keys.first_key) continue;  // Nothing can miss an empty list.
    check_forms(keys, input);
    check_columns(keys, input);
    if (drops_matches) check_first_rows(keys, input);
    check_values(keys, input);
    check_values(input, keys);
  }
}

// Whole rows can only equal whole rows, and whole objects only whole objects.
void KeyFiles::check_forms(const Side& keys, const Side& input) {
  if (keys.has_several_fields() == input.has_several_fields() &&
      keys.heading->has_objects == input.heading->has_objects) {
    return;
  }
  const bool blames_input = input.has_several_fields();
  const Side& whole = blames_input ? input : keys;
  const Side& other = blames_input ? keys : input;
  const bool both_may_be_tables = whole.heading->is_table() &&
                                  other.heading->kind == Kind::kLines &&
                                  !other.heading->has_objects;
  throw Error(fmt::format(
      "the keys of {} are {}, and those of {} are not. Give {} NAME if the keys are a field, {}or "
      "--format lines to compare whole lines",
      whole.name, whole_keys_of(*whole.heading), other.name,
      blames_input ? "--column" : "--key-column",
      both_may_be_tables ? "--format csv if both are tables, " : ""));
}

// Whole rows are compared field by field, so both tables need their columns in one order.
void KeyFiles::check_columns(const Side& keys, const Side& input) {
  const Heading& left = *keys.heading;
  const Heading& right = *input.heading;
  if (!input.has_several_fields() || !right.is_table()) return;
  const bool have_headers =
      left.kind != Kind::kHeaderlessTable && right.kind != Kind::kHeaderlessTable;
  if (left.separator == right.separator &&
      (!have_headers || std::ranges::equal(left.names, right.names, equal_ignoring_case))) {
    return;
  }
  throw Error(fmt::format(
      "{} {}, but {} {}, so their whole rows cannot be compared. Give --column NAME for each "
      "column of the key{}",
      keys.name, describe(left), input.name, describe(right),
      have_headers ? ", or --no-header if the files have no headers" : ""));
}

// A table of one column is read as a list, so -v would drop a header that both files have.
void KeyFiles::check_first_rows(const Side& keys, const Side& input) {
  const Heading& heading = *input.heading;
  if (heading.kind != Kind::kWholeRows || !keys.has_whole_keys || heading.names.empty() ||
      !equal_ignoring_case(heading.names[0], keys.first_key.value())) {
    return;
  }
  throw Error(fmt::format(
      "{} and {} both start with {}; give --header-row {} if that is a header, or --no-header if "
      "it is a key",
      keys.name, input.name, excerpt_of(heading.names[0]), heading.top_rows.size()));
}

// Some values are read in one way from a table, and in another from lines or JSON.
void KeyFiles::check_values(const Side& one, const Side& other) {
  if (!other.heading->is_table()) return;
  if (one.has_quoted_line && other.has_whole_keys) {
    throw Error(fmt::format(
        "{} has lines in double quotes, which are part of a line's key, but not of the keys of the "
        "table {}. Give --format csv if both are tables, or --format lines to compare whole lines",
        one.name, other.name));
  }
  if (one.has_empty_text) {
    throw Error(fmt::format(
        "a key of {} has \"\" for a part, which differs from the null that an empty field of {} "
        "stands for; give --empty-is-null to make them equal",
        one.name, other.name));
  }
}

void KeyFiles::check_saved(const Side& input) const {
  if (!input.has_several_fields()) return;
  const char sign = input.heading->separator.value_or('{');
  const size_t with_sign = std::ranges::count_if(
      saved_keys_, [&](const std::string& key) { return key.find(sign) != std::string::npos; });
  if (2 * with_sign >= saved_keys_.size()) return;
  throw Error(fmt::format(
      "the keys of {} are {}, but most keys of the saved set have no {:?}. Give --column NAME if "
      "the keys are a field, or --format lines to compare whole lines",
      input.name, whole_keys_of(*input.heading), sign));
}

}  // namespace bloomline::cli
