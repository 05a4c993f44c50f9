#include "cli/exact/forecast.h"

#include <algorithm>
#include <cmath>

namespace bloomline::cli {
namespace {

// A new key costs about this many times what a record costs in the filter's pass.
constexpr double kRecordsPerKey = 4;

}  // namespace

bool Forecast::update(uint64_t records, uint64_t keys, bool is_last) {
  if (keys <= keys_ || (keys < 2 * keys_ && !is_last)) return is_last;
  earlier_ = later_;
  later_ = {static_cast<double>(records - records_), static_cast<double>(keys - keys_)};
  records_ = records;
  keys_ = keys;
  return true;
}

bool Forecast::favours_table(uint64_t all_records) const {
  const double share = later_.keys / std::max(later_.records, 1.0);
  // The new keys still to come are `share * lasting`, if the share goes on falling exponentially.
  auto lasting = static_cast<double>(all_records - std::min(all_records, records_));
  if (earlier_.keys > share * earlier_.records && share > 0) {
    const double fall = std::log(earlier_.keys / earlier_.records / share);
    lasting = std::min(lasting, (earlier_.records + later_.records) / 2 / fall);
  }
  return share * lasting * kRecordsPerKey <= static_cast<double>(all_records);
}

}  // namespace bloomline::cli
