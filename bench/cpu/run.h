// One run of the CPU benchmark: its options, and the rows so far.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "measure/report.h"

namespace bloomline::bench {

struct Run {
  /// Small inputs and few repeats.
  bool quick = false;
  /// Only the groups of cases whose name has this text.
  std::string only;
  std::vector<measure::Row> rows;

  [[nodiscard]] bool wants(const std::string& group) const {
    return group.find(only) != std::string::npos;
  }

  /// Times and checks the contenders in turns, and prints the table.
  void compare(const std::string& case_name, size_t keys,
               std::span<const measure::Contender> contenders,
               const measure::Figures& figures = {});
};

/// "300M" for 300,000,000.
std::string abbreviate(size_t count);

// The groups of cases.
void headline_cases(Run& run);
void sweep_cases(Run& run);
void key_type_cases(Run& run);
void result_form_cases(Run& run);
void skew_cases(Run& run);
void whole_filter_cases(Run& run);

}  // namespace bloomline::bench
