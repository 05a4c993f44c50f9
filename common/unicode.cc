#include "common/unicode.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <optional>

#include "bloomline/text.h"

static_assert(UTF8PROC_VERSION_MAJOR * 100 + UTF8PROC_VERSION_MINOR >= 208,
              "Unicode 15.0 came with utf8proc 2.8");

namespace bloomline {
namespace {

struct CodePoints {
  char32_t first;
  char32_t last;
};

// Every character past ASCII that Unicode 15.0 folds lies in one of these ranges, and 15.0 assigns
// all that lies in them. A later version never changes how an assigned character folds, but it does
// add letters. Leaving those alone makes every build fold alike, whatever its utf8proc.
constexpr CodePoints kFoldedRanges[] = {
    {0xb5, 0x376},      {0x37f, 0x37f},     {0x386, 0x38a},     {0x38c, 0x38c},
    {0x38e, 0x3a1},     {0x3a3, 0x52e},     {0x531, 0x556},     {0x587, 0x587},
    {0x10a0, 0x10c5},   {0x10c7, 0x10c7},   {0x10cd, 0x10cd},   {0x13f8, 0x13fd},
    {0x1c80, 0x1c88},   {0x1c90, 0x1cba},   {0x1cbd, 0x1cbf},   {0x1e00, 0x1f0f},
    {0x1f18, 0x1f1d},   {0x1f28, 0x1f3f},   {0x1f48, 0x1f4d},   {0x1f50, 0x1f56},
    {0x1f59, 0x1f59},   {0x1f5b, 0x1f5b},   {0x1f5d, 0x1f5d},   {0x1f5f, 0x1f6f},
    {0x1f80, 0x1fb4},   {0x1fb6, 0x1fc4},   {0x1fc6, 0x1fd3},   {0x1fd6, 0x1fdb},
    {0x1fe2, 0x1fec},   {0x1ff2, 0x1ff4},   {0x1ff6, 0x1ffc},   {0x2126, 0x2183},
    {0x24b6, 0x24cf},   {0x2c00, 0x2cf2},   {0xa640, 0xa69a},   {0xa722, 0xa7c9},
    {0xa7d0, 0xa7d0},   {0xa7d6, 0xa7d8},   {0xa7f5, 0xa7f5},   {0xab70, 0xabbf},
    {0xfb00, 0xfb06},   {0xfb13, 0xfb17},   {0xff21, 0xff3a},   {0x10400, 0x10427},
    {0x104b0, 0x104d3}, {0x10570, 0x1057a}, {0x1057c, 0x1058a}, {0x1058c, 0x10592},
    {0x10594, 0x10595}, {0x10c80, 0x10cb2}, {0x118a0, 0x118bf}, {0x16e40, 0x16e5f},
    {0x1e900, 0x1e921}};

// The characters with the property White_Space.
constexpr CodePoints kWhiteSpace[] = {
    {0x09, 0x0d},     {0x20, 0x20},     {0x85, 0x85},     {0xa0, 0xa0},     {0x1680, 0x1680},
    {0x2000, 0x200a}, {0x2028, 0x2029}, {0x202f, 0x202f}, {0x205f, 0x205f}, {0x3000, 0x3000}};

bool is_among(std::span<const CodePoints> ranges, char32_t point) {
  const auto range = std::ranges::lower_bound(ranges, point, {}, &CodePoints::last);
  return range != ranges.end() && range->first <= point;
}

// Takes the first character off text that is not empty. Takes nothing if that is not UTF-8.
std::optional<char32_t> take_character(std::string_view& text) {
  utf8proc_int32_t point = static_cast<unsigned char>(text.front());
  const auto size = point < 0x80
                        ? 1
                        : utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                           static_cast<utf8proc_ssize_t>(text.size()), &point);
  if (size < 0) return std::nullopt;
  text.remove_prefix(size);
  return point;
}

// Where the last character of text that is not empty starts.
size_t last_character(std::string_view text) {
  size_t start = text.size() - 1;
  while (start > 0 && (text[start] & 0xc0) == 0x80) --start;
  return start;
}

// The size in bytes of the first character, if that is white space, and else 0.
size_t leading_space(std::string_view text) {
  if (text.front() > ' ' && text.front() < 0x7f) return 0;
  std::string_view rest = text;
  const std::optional point = take_character(rest);
  return point && is_among(kWhiteSpace, *point) ? text.size() - rest.size() : 0;
}

constexpr char lower_ascii(char byte) {
  return static_cast<char>(byte + (static_cast<unsigned char>(byte - 'A') < 26 ? 'a' - 'A' : 0));
}

std::string_view fold_case(std::string_view text, Arena& arena) {
  // A character folds to at most three, which take at most three times its bytes.
  constexpr size_t kMostGrowth = 3;
  char* const start = arena.take(kMostGrowth * text.size());
  char* end = start;
  for (std::string_view rest = text; !rest.empty();) {
    const std::optional point = take_character(rest);
    if (!point) return text;
    if (*point < 0x80) {
      *end++ = lower_ascii(static_cast<char>(*point));
      continue;
    }
    std::array<utf8proc_int32_t, kMostGrowth> folded{static_cast<utf8proc_int32_t>(*point)};
    const size_t count = is_among(kFoldedRanges, *point)
                             ? utf8proc_decompose_char(folded[0], folded.data(), folded.size(),
                                                       UTF8PROC_CASEFOLD, nullptr)
                             : 1;
    for (const utf8proc_int32_t character : std::span(folded).first(count)) {
      end += utf8proc_encode_char(character, reinterpret_cast<utf8proc_uint8_t*>(end));
    }
  }
  return {start, end};
}

}  // namespace

bool is_utf8(std::string_view bytes) {
  if (is_ascii(bytes)) return true;
  constexpr size_t kStride = 16;  // Most text that is not ASCII still has long runs of it.
  while (!bytes.empty()) {
    if (bytes.size() >= kStride && is_ascii(bytes.substr(0, kStride))) {
      bytes.remove_prefix(kStride);
      continue;
    }
    const size_t left_after = bytes.size() - std::min(kStride, bytes.size());
    while (bytes.size() > left_after) {
      if (!take_character(bytes)) return false;
    }
  }
  return true;
}

bool is_ascii(std::string_view bytes) {
  unsigned char seen = 0;
  for (const char byte : bytes) seen |= byte;
  return seen < 0x80;
}

std::string_view unicode::trim(std::string_view text) {
  std::string_view rest = text;
  while (!rest.empty() && leading_space(rest) > 0) rest.remove_prefix(leading_space(rest));
  while (!rest.empty() && leading_space(rest.substr(last_character(rest))) > 0) {
    rest = rest.substr(0, last_character(rest));
  }
  return rest.size() == text.size() || is_utf8(text) ? rest : text;
}

std::string_view apply_options(std::string_view text, TextOptions options, Arena& arena) {
  if (options.trim) text = unicode::trim(text);
  return options.ignore_case ? fold_case(text, arena) : text;
}

}  // namespace bloomline
