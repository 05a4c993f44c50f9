#include "bloomline/ledger.h"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <utility>

#include "bloomline/errors.h"
#include "bloomline/message.h"

namespace bloomline {
namespace {

// A measurement reads every line. This many lines for each key added bounds what a filter at its
// limit spends on them, while the limit can be passed unseen by under 0.5% of the capacity.
constexpr uint64_t kLinesMeasuredPerAdd = 32;

}  // namespace

Ledger::Ledger(const Parameters& parameters, const KeyType& key_type) : parameters_(parameters) {
  validate(parameters);
  set_key_type(key_type);
  // Parameters written by hand may claim more than their shape can hold.
  const double fpr_at_capacity = expected_fpr(shape(), static_cast<double>(parameters.capacity));
  if (fpr_at_capacity <= overfill_fpr(parameters.fpr)) adds_until_measure_ = parameters.capacity;
}

Ledger Ledger::of_unknown_fill(const Parameters& parameters, const KeyType& key_type) {
  Ledger ledger(parameters, key_type);
  ledger.adds_until_measure_ = 0;
  return ledger;
}

void Ledger::set_key_type(KeyType key_type) {
  key_type_ = std::move(key_type);
  queried_as_is_ = added_as_is_ = 0;
  for (unsigned number = 0; number <= static_cast<unsigned>(KeyKind::kLargeFloats); ++number) {
    const auto kind = static_cast<KeyKind>(number);
    if (!key_type_.takes_as_is(kind)) continue;
    queried_as_is_ |= 1U << number;
    if (combine(key_type_, kind) == key_type_) added_as_is_ |= 1U << number;
  }
}

void Ledger::admit(const Ledger& other) {
  std::string differences;
  const auto compare = [&](const char* what, uint64_t ours, uint64_t theirs) {
    if (ours == theirs) return;
    differences += message(differences.empty() ? "" : ", ", what, " ", ours, " and ", theirs);
  };
  compare("seeds", shape().seed, other.shape().seed);
  compare("line counts", shape().line_count, other.shape().line_count);
  compare("lines per key", shape().lines_per_key, other.shape().lines_per_key);
  if (!differences.empty()) {
    throw ArgumentError(message("the filters differ in shape (", differences,
                                "); build one like the other, with Filter::like, Filter.like or "
                                "--like FILE"));
  }
  admit(other.key_type_);
}

void Ledger::record_fill(uint64_t bits_set, bool allow_overfill) {
  measure(bits_set);
  if (!allow_overfill) check_fill();
}

void Ledger::measure(uint64_t bits_set) {
  const Fill fill = estimate_fill(shape(), bits_set);
  const double limit = overfill_fpr(parameters_.fpr);
  overfill_ = fill.fpr > limit ? std::optional(fill) : std::nullopt;

  // The error rate grows no faster than keys^(bits per key), so this many more keys are safe.
  double safe_adds = 0;
  if (fill.fpr > 0) {
    const double growth = std::pow(limit / fill.fpr, 1.0 / (kWordsPerLine * shape().lines_per_key));
    safe_adds = fill.keys * (growth - 1);
  }
  adds_until_measure_ = std::max(static_cast<uint64_t>(std::clamp(safe_adds, 0.0, 0x1p63)),
                                 shape().line_count / kLinesMeasuredPerAdd);
}

void Ledger::throw_overfill() const {
  const Fill& fill = overfill_.value();
  // An estimate is as often low as high, and advice should be enough.
  const double margin = fill.saturated ? 0 : 3 * std::sqrt(fill.keys);
  const auto needed = std::max(static_cast<uint64_t>(fill.keys + margin), parameters_.capacity + 1);
  throw OverfillError(
      message(std::setprecision(3), "the filter is overfilled: its error rate is about ", fill.fpr,
              ", not the ", parameters_.fpr, " asked for. Its capacity is ", parameters_.capacity,
              ", and these keys need a capacity of ", fill.saturated ? "at least " : "about ",
              needed, ". A GrowingFilter (in the program, build --grow) needs no capacity"),
      needed, fill.saturated);
}

}  // namespace bloomline
