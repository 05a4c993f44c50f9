#include "bloomline/model.h"

#include <algorithm>
#include <cmath>

namespace bloomline {
namespace {

// The chance that one key leaves a given bit of its cache line clear.
constexpr double kStaysClear = 1.0 - 1.0 / kBitsPerWord;

// With fewer clear bits than this, their number says little about the number of keys.
constexpr uint64_t kFewClearBits = 32;

// The chance that a line has all 8 bits of an absent key, when the number N of keys in it is
// Poisson with mean `load`: the mean of (1 - kStaysClear^N)^8.
double line_fpr(double load) {
  double sum = 0;
  double stays_clear = 1;
  if (load > 10) {
    // Expanding the power gives nine terms in closed form. They alternate in sign, so at a low
    // load they would cancel to noise.
    double binomial = 1;
    for (int k = 0; k <= int{kWordsPerLine}; ++k) {
      sum += binomial * std::exp(-load * (1 - stays_clear));
      binomial *= (k - int{kWordsPerLine}) / (k + 1.0);
      stays_clear *= kStaysClear;
    }
    return sum;
  }
  double chance = std::exp(-load);
  for (int keys = 1; keys <= 64; ++keys) {
    chance *= load / keys;
    stays_clear *= kStaysClear;
    const double squared = (1 - stays_clear) * (1 - stays_clear);
    sum += chance * (squared * squared) * (squared * squared);
  }
  return sum;
}

uint64_t bit_count(const Shape& shape) {
  return uint64_t{shape.line_count} * kWordsPerLine * kBitsPerWord;
}

// The logarithm of the chance that one key leaves a given bit of the filter clear.
double log_stays_clear(const Shape& shape) {
  return shape.lines_per_key * std::log1p(-1.0 / kBitsPerWord / shape.line_count);
}

}  // namespace

double expected_fpr(const Shape& shape, double keys) {
  const double load = keys * shape.lines_per_key / shape.line_count;
  const double hash_collision = keys * 0x1p-64;
  return std::min(1.0, std::pow(line_fpr(load), shape.lines_per_key) + hash_collision);
}

double overfill_fpr(double fpr) { return std::min(2 * fpr, (1 + fpr) / 2); }

Fill estimate_fill(const Shape& shape, uint64_t bits_set) {
  if (bits_set == 0) return {};
  const uint64_t bits = bit_count(shape);
  const auto keys_that_set = [&](uint64_t count) {
    return std::log1p(-static_cast<double>(count) / static_cast<double>(bits)) /
           log_stays_clear(shape);
  };
  return {.keys = keys_that_set(std::min(bits_set, bits - kFewClearBits)),
          .fpr = bits_set < bits ? expected_fpr(shape, keys_that_set(bits_set)) : 1,
          .saturated = bits_set > bits - kFewClearBits};
}

uint64_t most_bits_set(const Shape& shape, double keys) {
  // Seven standard deviations of independent bits, which vary more than a filter's do.
  const auto bits = static_cast<double>(bit_count(shape));
  const double share = -std::expm1(keys * log_stays_clear(shape));
  const double bound = bits * share + 7 * std::sqrt(bits * share * (1 - share));
  return static_cast<uint64_t>(std::min(bits, std::ceil(bound)));
}

}  // namespace bloomline
