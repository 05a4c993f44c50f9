#include "records/notation.h"

#include <chrono>

namespace bloomline::records {
namespace {

namespace chrono = std::chrono;

// Takes the parts of a time off a text. After a fault, the results mean nothing.
class TimeReader {
 public:
  explicit TimeReader(std::string_view text) : rest_(text) {}

  [[nodiscard]] bool is_at_end() const { return rest_.empty(); }
  [[nodiscard]] bool is_valid() const { return is_valid_; }

  bool skip(char wanted) { return skip({&wanted, 1}); }
  bool skip(std::string_view wanted) {
    const bool is_there = rest_.starts_with(wanted);
    if (is_there) rest_.remove_prefix(wanted.size());
    return is_there;
  }
  void require(bool condition) { is_valid_ = is_valid_ && condition; }

  chrono::days date() {
    const chrono::year year(number(4, 9999));
    is_compact_ = !skip('-');
    const chrono::month month(number(2, 12));
    require(is_compact_ || skip('-'));
    const chrono::year_month_day date = year / month / number(2, 31);
    require(date.ok());
    return chrono::sys_days(date).time_since_epoch();
  }

  chrono::nanoseconds time_of_day() {
    chrono::nanoseconds time = chrono::hours(number(2, 23));
    require(is_compact_ || skip(':'));
    time += chrono::minutes(number(2, 59));
    if (is_compact_ ? !has_digit() : !skip(':')) return time;
    time += chrono::seconds(number(2, 59));
    if (!skip('.') && !skip(',')) return time;
    chrono::nanoseconds place = chrono::seconds(1);
    do {
      time += (place /= 10) * number(1, 9);
    } while (has_digit() && place.count() > 1);
    return time;
  }

  chrono::minutes zone() {
    skip(' ');
    if (skip('Z') || skip('z') || skip("UTC")) return {};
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
  bool is_valid_ = true;
  bool is_compact_ = false;  // As in "20240301T1230".
};

}  // namespace

std::optional<Time> parse_time(std::string_view text) {
  TimeReader reader(text);
  Time time{Family::kTimesOfDay, 0};
  if (text.find(':') == std::string_view("12").size()) {
    time.nanoseconds = reader.time_of_day().count();
  } else {
    time.family = Family::kTimestamps;
    time.nanoseconds =
        __int128_t{reader.date().count()} * chrono::nanoseconds(chrono::days(1)).count();
    if (reader.skip('T') || reader.skip('t') || reader.skip(' ')) {
      time.nanoseconds += reader.time_of_day().count();
      if (!reader.is_at_end()) {
        time.family = Family::kZonedTimestamps;
        time.nanoseconds -= chrono::nanoseconds(reader.zone()).count();
      }
    }
  }
  return reader.is_valid() && reader.is_at_end() ? std::optional(time) : std::nullopt;
}

}  // namespace bloomline::records
