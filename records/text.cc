#include "bloomline/records/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

namespace bloomline::records {

bool equal_ignoring_case(std::string_view left, std::string_view right) {
  if (is_ascii(left) || is_ascii(right)) {
    const auto lower = [](unsigned char byte) { return std::tolower(byte); };
    return std::ranges::equal(left, right, {}, lower, lower);
  }
  constexpr TextOptions kFolding{.ignore_case = true};
  Arena arena;
  return apply_options(left, kFolding, arena) == apply_options(right, kFolding, arena);
}

std::string list_of(std::span<const std::string> names) {
  constexpr size_t kMostNames = 50;
  std::string list;
  for (const std::string& name : names.first(std::min(names.size(), kMostNames))) {
    list += (list.empty() ? "" : ", ") + excerpt_of(name);
  }
  if (names.size() > kMostNames) list += fmt::format(" and {} more", names.size() - kMostNames);
  return list.empty() ? "none" : list;
}

}  // namespace bloomline::records
