// Predicting whether `dedupe` is faster with one pass or with two.
#pragma once

#include <cstdint>

namespace bloomline::cli {

/// One pass with a table of all keys is fastest where most records are repeats. Where most are not,
/// it is faster, and takes a tenth of the memory, to rule them out with a filter in an earlier
/// pass.
///
/// The first records cannot show which it is, since even keys that come ten times are all new at
/// first. But the share of new keys falls as the table fills, and how fast it falls tells how many
/// are still to come.
class Forecast {
 public:
  /// Takes the numbers of records and of distinct keys so far. Returns true if it has made a new
  /// forecast, as it does each time that the keys have doubled, and when `is_last`.
  bool update(uint64_t records, uint64_t keys, bool is_last);

  /// Whether few of the records that remain, of `all_records`, are likely to bring a new key.
  [[nodiscard]] bool favours_table(uint64_t all_records) const;

 private:
  struct Stretch {
    double records = 0;
    double keys = 0;
  };

  uint64_t records_ = 0;
  uint64_t keys_ = 0;
  Stretch earlier_;
  Stretch later_;
};

}  // namespace bloomline::cli
