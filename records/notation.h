// Numbers and times, from the text that stands for them.
#pragma once

#include <bloomline/values.h>

#include <optional>
#include <string_view>

namespace bloomline::records {

/// From -2^63 to 2^64 - 1. "7.0" is 7, since pandas writes that once a value is missing.
std::optional<Value> parse_integer(std::string_view text);

std::optional<Value> parse_float(std::string_view text);

struct Time {
  Family family;
  __int128_t nanoseconds;
};

/// ISO 8601: a date such as "2024-03-01", a time of day such as "12:30:05.25", or both with "T" or
/// a space between, and then perhaps a zone: "Z", "+02", "+0200" or "+02:00".
std::optional<Time> parse_time(std::string_view text);

}  // namespace bloomline::records
