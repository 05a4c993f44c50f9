// Choosing a filter's shape for a capacity, an error rate and a memory budget.
#pragma once

#include <cstdint>
#include <optional>

#include "bloomline/spec.h"

namespace bloomline {

inline constexpr double kDefaultFpr = 0.01;

/// What a filter must do. Give `capacity`, `max_bytes` or both:
///
///   capacity and fpr        the smallest filter that does it
///   capacity and max_bytes  the lowest error rate in that memory
///   max_bytes and fpr       the largest capacity in that memory
///   all three               the smallest filter that does it, refused if over max_bytes
struct Sizing {
  /// The number of distinct keys to hold.
  std::optional<uint64_t> capacity = std::nullopt;
  /// The share of absent keys that answer "present" at capacity; `kDefaultFpr` where one is needed.
  std::optional<double> fpr = std::nullopt;
  std::optional<uint64_t> max_bytes = std::nullopt;
  uint64_t seed = 0;
};

/// A shape, with the capacity and the error rate that it was chosen for.
struct Parameters {
  Shape shape;
  uint64_t capacity = 0;
  double fpr = kDefaultFpr;

  friend bool operator==(const Parameters&, const Parameters&) = default;
};

/// Works out a filter's parameters, without allocating it. Throws `ArgumentError` for a value out
/// of range, or if even the largest filter, of 256 GiB, would not do.
Parameters choose_parameters(const Sizing& sizing);

/// Throws `ArgumentError`, naming the field, unless a filter can have these parameters.
void validate(const Parameters& parameters);

constexpr uint64_t size_in_bytes(const Shape& shape) {
  return uint64_t{shape.line_count} * sizeof(Line);
}

}  // namespace bloomline
