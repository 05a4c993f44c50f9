#include "records/notation.h"

#include <charconv>
#include <chrono>

namespace bloomline::records {
namespace {

namespace chrono = std::chrono;

template <class T>
std::optional<T> parse(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  T value{};
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || stop != text.data() + text.size()) return std::nullopt;
  return value;
}

// Takes the parts of a time off a text. After a fault, the results mean nothing.
class TimeReader {
 public:
  explicit TimeReader(std::string_view text) : rest_(text) {}

  [[nodiscard]] bool is_at_end() const { return rest_.empty(); }
  [[nodiscard]] bool is_sound() const { return is_sound_; }

  bool skip(char wanted) {
    const bool is_there = rest_.starts_with(wanted);
    if (is_there) rest_.remove_prefix(1);
    return is_there;
  }
  void require(bool condition) { is_sound_ = is_sound_ && condition; }

  chrono::days date() {
    const chrono::year year(number(4, 9999));
    require(skip('-'));
    const chrono::month month(number(2, 12));
    require(skip('-'));
    const chrono::year_month_day date = year / month / number(2, 31);
    require(date.ok());
    return chrono::sys_days(date).time_since_epoch();
  }

  chrono::nanoseconds time_of_day() {
    chrono::nanoseconds time = chrono::hours(number(2, 23));
    require(skip(':'));
    time += chrono::minutes(number(2, 59));
    if (!skip(':')) return time;
    time += chrono::seconds(number(2, 59));
    if (!skip('.')) return time;
    chrono::nanoseconds place = chrono::seconds(1);
    do {
      time += (place /= 10) * number(1, 9);
    } while (has_digit() && place.count() > 1);
    return time;
  }

  chrono::minutes zone() {
    if (skip('Z')) return {};
    const bool is_west = skip('-');
    require(is_west || skip('+'));
    chrono::minutes offset = chrono::hours(number(2, 23));
    if (skip(':') || !is_at_end()) offset += chrono::minutes(number(2, 59));
    return is_west ? -offset : offset;
  }

 private:
  [[nodiscard]] bool has_digit() const {
    return !is_at_end() && rest_[0] >= '0' && rest_[0] <= '9';
  }

  int number(int digits, int most) {
    int value = 0;
    for (; digits > 0 && has_digit(); --digits, rest_.remove_prefix(1))
      value = 10 * value + (rest_[0] - '0');
    require(digits == 0 && value <= most);
    return value;
  }

  std::string_view rest_;
  bool is_sound_ = true;
};

}  // namespace

std::optional<Value> parse_integer(std::string_view text) {
  if (text.starts_with('-')) {
    if (const std::optional value = parse<int64_t>(text)) return Value::number(*value);
  } else if (const std::optional value = parse<uint64_t>(text)) {
    return Value::number(*value);
  }
  if (!text.ends_with(".0")) return std::nullopt;
  const std::optional value = parse<int64_t>(text.substr(0, text.size() - 2));
  if (!value || spec::is_large_float(static_cast<double>(*value))) return std::nullopt;
  return Value::number(*value);
}

std::optional<Value> parse_float(std::string_view text) {
  const std::optional value = parse<double>(text);
  return value ? std::optional(Value::number(*value)) : std::nullopt;
}

std::optional<Time> parse_time(std::string_view text) {
  TimeReader reader(text);
  Time time{Family::kTimesOfDay, 0};
  if (text.find(':') == std::string_view("12").size()) {
    time.nanoseconds = reader.time_of_day().count();
  } else {
    time.family = Family::kTimestamps;
    time.nanoseconds =
        __int128_t{reader.date().count()} * chrono::nanoseconds(chrono::days(1)).count();
    if (reader.skip('T') || reader.skip(' ')) {
      time.nanoseconds += reader.time_of_day().count();
      if (!reader.is_at_end()) {
        time.family = Family::kZonedTimestamps;
        time.nanoseconds -= chrono::nanoseconds(reader.zone()).count();
      }
    }
  }
  return reader.is_sound() && reader.is_at_end() ? std::optional(time) : std::nullopt;
}

}  // namespace bloomline::records
