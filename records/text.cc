#include "bloomline/records/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <clocale>
#include <cwchar>
#include <cwctype>

namespace bloomline::records {
namespace {

// Empty if `text` is not UTF-8. The user's own locale has no say in what a column is called.
std::wstring lower_case(std::string_view text) {
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t before = uselocale(utf8);
  std::wstring letters(text.size(), 0);
  const char* bytes = text.data();
  std::mbstate_t state{};
  const size_t count = mbsnrtowcs(letters.data(), &bytes, text.size(), letters.size(), &state);
  letters.resize(count <= letters.size() ? count : 0);
  for (wchar_t& letter : letters) letter = std::towlower(letter);
  uselocale(before);
  return letters;
}

}  // namespace

bool equal_ignoring_case(std::string_view left, std::string_view right) {
  if (is_ascii(left) || is_ascii(right)) {
    const auto lower = [](unsigned char byte) { return std::tolower(byte); };
    return std::ranges::equal(left, right, {}, lower, lower);
  }
  const std::wstring letters = lower_case(left);
  return letters.empty() ? left == right : letters == lower_case(right);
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
