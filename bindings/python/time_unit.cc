#include "bindings/python/time_unit.h"

#include <chrono>

#include "bloomline/errors.h"

namespace bloomline::python {
namespace {

using namespace std::chrono_literals;

// The calendar repeats every 400 years, which brings any month within reach of <chrono>.
__int128_t start_of_month(__int128_t months_since_1970) {
  constexpr int kCycleMonths = 400 * 12;
  constexpr int kCycleDays = 146'097;
  const std::chrono::months rest(static_cast<int>(months_since_1970 % kCycleMonths));
  const std::chrono::sys_days day = 1970y / 1 / 1 + rest;
  const __int128_t days =
      months_since_1970 / kCycleMonths * kCycleDays + day.time_since_epoch().count();
  return days * std::chrono::nanoseconds(24h).count();
}

}  // namespace

TimeUnit::TimeUnit(PyArray_DatetimeMetaData unit, Family family) : factor_(unit.num) {
  std::chrono::nanoseconds base = 1ns;
  switch (unit.base) {
    // clang-format off
    case NPY_FR_Y: base = std::chrono::years(1); is_months_ = true; break;
    case NPY_FR_M: base = std::chrono::months(1); is_months_ = true; break;
    case NPY_FR_W: base = std::chrono::weeks(1); break;
    case NPY_FR_D: base = 24h; break;
    case NPY_FR_h: base = 1h; break;
    case NPY_FR_m: base = 1min; break;
    case NPY_FR_s: base = 1s; break;
    case NPY_FR_ms: base = 1ms; break;
    case NPY_FR_us: base = 1us; break;
    case NPY_FR_ns: break;
    case NPY_FR_ps: divisor_ = 1'000; break;
    case NPY_FR_fs: divisor_ = 1'000'000; break;
    case NPY_FR_as: divisor_ = 1'000'000'000; break;
    default: divisor_ = 0;
      // clang-format on
  }
  // The limit on the length keeps every time within 128 bits.
  if ((is_months_ && family == Family::kDurations) ||
      __builtin_mul_overflow(unit.num, base.count(), &factor_)) {
    throw KeyKindError(
        family == Family::kDurations
            ? "durations in months or years have no one length, so they are not keys; pass their "
              "number, as with keys.astype('int64')"
            : "times in a unit of centuries are not keys; cast them with keys.astype('M8[D]')");
  }
  if (is_months_) factor_ = int64_t{unit.num} * (unit.base == NPY_FR_Y ? 12 : 1);
}

void TimeUnit::check(int64_t count) const {
  if (divisor_ == 0) {
    throw ArgumentError("a timedelta64 has no unit; give it one, as with keys.astype('m8[s]')");
  }
  if (__int128_t{count} * factor_ % divisor_ != 0) {
    throw ArgumentError(
        "a time has a fraction of a nanosecond, which keys cannot hold; pass the counts, as with "
        "keys.astype('int64')");
  }
}

__int128_t TimeUnit::nanoseconds(int64_t count) const {
  const __int128_t product = __int128_t{count} * factor_;
  if (is_months_) return start_of_month(product);
  return divisor_ == 1 ? product : product / divisor_;
}

}  // namespace bloomline::python
