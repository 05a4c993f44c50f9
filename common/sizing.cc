#include "bloomline/sizing.h"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <ranges>

#include "bloomline/errors.h"
#include "bloomline/message.h"
#include "bloomline/model.h"

namespace bloomline {
namespace {

constexpr uint64_t kMaxLines = std::numeric_limits<uint32_t>::max();
// Far more than the largest filter holds at any error rate.
constexpr uint64_t kMaxCapacity = uint64_t{1} << 48;

// Each further cache line for a key costs one more memory access. It is used only if it saves this
// factor in memory or, where the memory is given, in the error rate.
constexpr double kMemoryWorthAnotherLine = 1.2;
constexpr double kFprWorthAnotherLine = 2;

// Whether a filter of this shape, filled to `capacity`, meets `fpr` and cannot look overfilled by
// chance. The second condition is what gives tiny filters a few spare cache lines.
bool keeps_promise(const Shape& shape, uint64_t capacity, double fpr) {
  const auto keys = static_cast<double>(capacity);
  return expected_fpr(shape, keys) <= fpr &&
         estimate_fill(shape, most_bits_set(shape, keys)).fpr <= overfill_fpr(fpr);
}

// The least value in [low, high) for which `holds`, or `high` if there is none.
template <class Predicate>
uint64_t least(uint64_t low, uint64_t high, const Predicate& holds) {
  while (low < high) {
    const uint64_t middle = low + (high - low) / 2;
    if (holds(middle)) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

// The fewest lines per key whose cost is within `tolerance` times the least.
template <class Cost>
uint32_t choose_lines_per_key(const Cost& cost_with, double tolerance = kMemoryWorthAnotherLine) {
  std::array<double, kMaxLinesPerKey> costs{};
  for (uint32_t i = 0; i < kMaxLinesPerKey; ++i) costs[i] = cost_with(i + 1);
  uint32_t chosen = 0;
  while (costs[chosen] > std::ranges::min(costs) * tolerance) ++chosen;
  return chosen + 1;
}

void check_fpr(double fpr) {
  if (!(fpr > 0 && fpr < 1)) {
    throw ArgumentError(message("fpr must be above 0 and below 1 (0.01 is 1%), but is ", fpr));
  }
}

// The fewest lines that keep the promise, or more than kMaxLines if none do.
uint64_t lines_needed(uint64_t capacity, double fpr, uint32_t lines_per_key) {
  const auto suffices = [&](uint64_t lines) {
    return keeps_promise({0, static_cast<uint32_t>(lines), lines_per_key}, capacity, fpr);
  };
  // A search of all sizes would take longer than filling a small filter. So this starts from a
  // byte for each key, and doubles that until it is enough.
  uint64_t low = 1;
  uint64_t high = capacity / sizeof(Line) + 1;
  for (; high <= kMaxLines && !suffices(high); high *= 2) low = high + 1;
  return least(low, std::min(high, kMaxLines + 1), suffices);
}

Parameters smallest_filter(uint64_t capacity, double fpr, uint64_t seed) {
  std::array<uint64_t, kMaxLinesPerKey + 1> needed{};
  const uint32_t lines_per_key = choose_lines_per_key([&](uint32_t candidate) {
    const uint64_t lines = needed.at(candidate) = lines_needed(capacity, fpr, candidate);
    return lines > kMaxLines ? std::numeric_limits<double>::infinity() : static_cast<double>(lines);
  });
  const uint64_t lines = needed.at(lines_per_key);
  if (lines > kMaxLines) {
    const double floor = static_cast<double>(capacity) * 0x1p-64;
    throw ArgumentError(
        message("no filter holds a capacity of ", capacity, " at an fpr of ", fpr, ": ",
                capacity < kMaxCapacity && fpr <= floor
                    ? message("keys with equal 64-bit hashes alone give an error rate of ", floor)
                    : "it would pass the limit of 256 GiB",
                "; lower the capacity or raise the fpr"));
  }
  return {{seed, static_cast<uint32_t>(lines), lines_per_key}, capacity, fpr};
}

Parameters largest_capacity(Shape shape, double fpr) {
  const auto capacity_with = [&](uint32_t lines_per_key) {
    shape.lines_per_key = lines_per_key;
    return least(1, kMaxCapacity, [&](uint64_t n) { return !keeps_promise(shape, n, fpr); }) - 1;
  };
  const uint64_t capacity = capacity_with(choose_lines_per_key(
      [&](uint32_t candidate) { return 1 / static_cast<double>(capacity_with(candidate) + 1); }));
  if (capacity == 0) {
    throw ArgumentError(message("no key fits in ", size_in_bytes(shape), " bytes at an fpr of ",
                                fpr, "; raise max_bytes or the fpr"));
  }
  return {shape, capacity, fpr};
}

Parameters lowest_fpr(Shape shape, uint64_t capacity) {
  const auto lowest_with = [&](uint32_t lines_per_key) {
    shape.lines_per_key = lines_per_key;
    // Positive doubles are ordered as their bits are.
    return std::bit_cast<double>(
        least(std::bit_cast<uint64_t>(0x1p-64), std::bit_cast<uint64_t>(1.0), [&](uint64_t bits) {
          return keeps_promise(shape, capacity, std::bit_cast<double>(bits));
        }));
  };
  const double fpr = lowest_with(choose_lines_per_key(lowest_with, kFprWorthAnotherLine));
  if (fpr >= 1) {
    throw ArgumentError(message("a capacity of ", capacity, " would set nearly every bit of ",
                                size_in_bytes(shape), " bytes; raise max_bytes"));
  }
  return {shape, capacity, fpr};
}

}  // namespace

Parameters choose_parameters(const Sizing& sizing) {
  const double fpr = sizing.fpr.value_or(kDefaultFpr);
  check_fpr(fpr);
  if (!sizing.max_bytes) {
    if (!sizing.capacity) throw ArgumentError("a filter needs a capacity, max_bytes or both");
    return smallest_filter(*sizing.capacity, fpr, sizing.seed);
  }

  const uint64_t max_bytes = *sizing.max_bytes;
  if (max_bytes < sizeof(Line)) {
    throw ArgumentError(message("max_bytes must be at least 64, but is ", max_bytes));
  }
  const Shape budget{sizing.seed,
                     static_cast<uint32_t>(std::min(max_bytes / sizeof(Line), kMaxLines))};
  if (!sizing.capacity) return largest_capacity(budget, fpr);
  if (!sizing.fpr) return lowest_fpr(budget, *sizing.capacity);

  const Parameters smallest = smallest_filter(*sizing.capacity, fpr, sizing.seed);
  if (smallest.shape.line_count <= budget.line_count) return smallest;
  // The usual choice trades some memory for speed, which this budget may not allow.
  for (Shape shape = budget; shape.lines_per_key <= kMaxLinesPerKey; ++shape.lines_per_key) {
    if (keeps_promise(shape, smallest.capacity, fpr)) return {shape, smallest.capacity, fpr};
  }
  throw ArgumentError(message("a capacity of ", smallest.capacity, " at an fpr of ", fpr, " takes ",
                              size_in_bytes(smallest.shape), " bytes, but max_bytes is ",
                              max_bytes));
}

void validate(const Parameters& parameters) {
  check_fpr(parameters.fpr);
  const Shape& shape = parameters.shape;
  if (shape.line_count == 0) throw ArgumentError("line_count must be at least 1");
  if (shape.lines_per_key < 1 || shape.lines_per_key > kMaxLinesPerKey) {
    throw ArgumentError(message("lines_per_key must be from 1 to ", kMaxLinesPerKey, ", but is ",
                                shape.lines_per_key));
  }
}

}  // namespace bloomline
