// Choosing among a kernel's template instances. Each function here turns a run-time value into a
// compile-time constant, and calls `function` with it.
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
