// Small operations on users' text, beyond those of bloomline/text.h.
#pragma once

#include <bloomline/text.h>

#include <span>
#include <string>
#include <string_view>

namespace bloomline::records {

/// `line` must end in a line feed.
inline std::string_view without_line_end(std::string_view line) {
  line.remove_suffix(line.size() > 1 && line[line.size() - 2] == '\r' ? 2 : 1);
  return line;
}

/// The byte order mark, in UTF-8.
inline constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

/// Without any byte order marks at its start.
inline std::string_view without_marks(std::string_view text) {
  while (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  return text;
}

/// Without the white space at either end.
inline std::string_view trim(std::string_view text) {
  const auto is_space = [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; };
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

/// Whether the text starts and ends with a double quote.
inline bool is_in_quotes(std::string_view text) {
  return text.size() > 1 && text.starts_with('"') && text.ends_with('"');
}

/// Whether two names in UTF-8 differ at most in letter case.
bool equal_ignoring_case(std::string_view left, std::string_view right);

/// The excerpts of the first few dozen names, with commas between, or "none".
std::string list_of(std::span<const std::string> names);

}  // namespace bloomline::records
