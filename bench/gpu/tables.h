// The benchmark's results, kept table by table, since time on a card is short and may be cut off.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "measure/report.h"

namespace bloomline::bench {

class Tables {
 public:
  explicit Tables(std::filesystem::path json_file) : json_file_(std::move(json_file)) {}

  /// Times the contenders on `keys` keys, prints their table, and replaces the file by all rows so
  /// far. A contender that fails its first run or check is reported, and left out of the table.
  void time(const std::string& case_name, size_t keys, std::vector<measure::Contender> contenders,
            const measure::Figures& figures);

  /// Prints why a part of the benchmark has no figures.
  void report_failure(const std::string& part, const std::exception& error);
  [[nodiscard]] bool any_failed() const { return any_failed_; }

 private:
  std::filesystem::path json_file_;
  std::vector<measure::Row> rows_;
  bool any_failed_ = false;
};

}  // namespace bloomline::bench
