// The units of NumPy's datetime64 and timedelta64.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>

#include "bindings/python/numpy_api.h"
#include "bloomline/key_type.h"

namespace bloomline::python {

/// NumPy's "not a time".
inline constexpr int64_t kNat = std::numeric_limits<int64_t>::min();

class TimeUnit {
 public:
  /// Throws `KeyKindError` for durations in months or years, which have no one length.
  TimeUnit(PyArray_DatetimeMetaData unit, Family family);

  /// The length in nanoseconds, if that is always the same whole number.
  [[nodiscard]] std::optional<int64_t> length() const {
    return is_months_ || divisor_ != 1 ? std::nullopt : std::optional(factor_);
  }

  /// Throws `ArgumentError` unless `count` units are a whole number of nanoseconds.
  void check(int64_t count) const;

  /// The nanoseconds in `count` units; for months, from the start of 1970.
  [[nodiscard]] __int128_t nanoseconds(int64_t count) const;

 private:
  // The unit is `factor_ / divisor_` nanoseconds, or `factor_` months.
  // The divisor is 0 for a plain `timedelta64`, which names no unit.
  int64_t factor_;
  int64_t divisor_ = 1;
  bool is_months_ = false;
};

}  // namespace bloomline::python
