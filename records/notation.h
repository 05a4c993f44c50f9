// Numbers and times, from the text that stands for them.
#pragma once

#include <bloomline/values.h>

#include <charconv>
#include <cstring>
#include <limits>
#include <optional>
#include <string_view>

namespace bloomline::records {

/// Nothing unless all of the text is a number that fits.
template <class T>
std::optional<T> parse_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  T value{};
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || stop != text.data() + text.size()) return std::nullopt;
  return value;
}

/// Reads the eight digits in the bytes of `digits`, the first in the lowest, each from 0 to 9.
/// Returns false if a byte is larger.
inline bool join_digits(uint64_t digits, int64_t& value) {
  const bool are_digits = ((digits | (digits + 0x7676767676767676)) & 0x8080808080808080) == 0;
  const uint64_t pairs = (digits * (10 << 8 | 1) >> 8) & 0x00ff00ff00ff00ff;
  const uint64_t fours = (pairs * (100 << 16 | 1) >> 16) & 0x0000ffff0000ffff;
  value = static_cast<int64_t>(fours * (uint64_t{10'000} << 32 | 1) >> 32);
  return are_digits;
}

/// The characters at `text`, each less '0' if it is a digit, and else above 9.
template <class Word>
uint64_t load_digits(const char* text) {
  Word word = 0;
  std::memcpy(&word, text, sizeof word);
  return word ^ static_cast<Word>(0x3030303030303030);
}

/// Whether the text is 1 to 18 digits, as most integers are. So few cannot overflow, which makes
/// this several times as fast as `parse_integer`.
[[gnu::always_inline]] inline bool parse_digits(std::string_view text, int64_t& value) {
  const char* const start = text.data();
  const size_t size = text.size();
  // Two loads that overlap cover the text, and a shift puts zeros before the first digit.
  if (size >= 4 && size <= 8) {
    return join_digits(load_digits<uint32_t>(start) << 8 * (8 - size) |
                           load_digits<uint32_t>(start + size - 4) << 32,
                       value);
  }
  if (size > 8 && size <= 16) {
    int64_t high = 0;
    if (!join_digits(load_digits<uint64_t>(start) << 8 * (16 - size), high) ||
        !join_digits(load_digits<uint64_t>(start + size - 8), value)) {
      return false;
    }
    value += high * 100'000'000;
    return true;
  }
  if (size == 0 || size > std::numeric_limits<int64_t>::digits10) return false;
  value = 0;
  for (const char character : text) {
    const unsigned digit = static_cast<unsigned char>(character) - unsigned{'0'};
    if (digit > 9) return false;
    value = 10 * value + digit;
  }
  return true;
}

/// From -2^63 to 2^64 - 1. "7.0" is 7, since pandas writes that once a value is missing.
inline std::optional<Value> parse_integer(std::string_view text) {
  if (text.starts_with('-')) {
    if (const std::optional value = parse_number<int64_t>(text)) return Value::number(*value);
  } else if (const std::optional value = parse_number<uint64_t>(text)) {
    return Value::number(*value);
  }
  if (!text.ends_with(".0")) return std::nullopt;
  const std::optional value = parse_number<int64_t>(text.substr(0, text.size() - 2));
  if (!value || spec::is_large_float(static_cast<double>(*value))) return std::nullopt;
  return Value::number(*value);
}

inline std::optional<Value> parse_float(std::string_view text) {
  const std::optional value = parse_number<double>(text);
  return value ? std::optional(Value::number(*value)) : std::nullopt;
}

struct Time {
  Family family;
  __int128_t nanoseconds;
};

/// ISO 8601: a date such as "2024-03-01", a time of day such as "12:30:05.25", or both with "T" or
/// a space between, and then perhaps a zone: "Z", "+02", "+0200" or "+02:00". Also the compact
/// "20240301T123005", and as databases write them, a space before the zone and "UTC" for "Z".
std::optional<Time> parse_time(std::string_view text);

}  // namespace bloomline::records
