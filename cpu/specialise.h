// Choosing a kernel's instance: each of these calls `function` with a run-time value as a constant.
#pragma once

#include <type_traits>

#include "cpu/job.h"

namespace bloomline::cpu {

template <class Function>
auto with_operation(Operation operation, const Function& function) {
  using enum Operation;
  if (operation == kAdd) return function(std::integral_constant<Operation, kAdd>());
  if (operation == kAddNew) return function(std::integral_constant<Operation, kAddNew>());
  return function(std::integral_constant<Operation, kContains>());
}

template <unsigned kCandidate = 1, class Function>
auto with_lines_per_key(const Shape& shape, const Function& function) {
  if constexpr (kCandidate < kMaxLinesPerKey) {
    if (shape.lines_per_key != kCandidate) {
      return with_lines_per_key<kCandidate + 1>(shape, function);
    }
  }
  return function(std::integral_constant<unsigned, kCandidate>());
}

}  // namespace bloomline::cpu
