// How a growing filter shares its memory and its error rate among its stages.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "bloomline/growing_filter.h"

namespace bloomline::cpu {

using Stage = GrowingFilter::Stage;

/// Part of the file format. At an error rate of 1%, this many stages would hold over 10^12 keys.
inline constexpr size_t kMostStages = 64;

struct Totals {
  uint64_t keys = 0;
  uint64_t bytes = 0;
  double fpr = 0;  ///< The sum of the error rates that the stages were made for.
};

Totals totals_of(std::span<const Stage> stages);

/// Throws `ArgumentError`, naming the field, unless a growing filter can have these values.
void validate(const Growth& growth);

/// The stage that follows these, or nothing if the chain can grow no further. As far as
/// `max_bytes` allows, it holds at least about `least_keys`.
std::optional<Parameters> plan_next_stage(const Growth& growth, std::span<const Stage> stages,
                                          uint64_t least_keys = 0);

/// The most that `Stage::keys` may be. It is a little below the stage's capacity, because a new key
/// that is a false positive is not counted, though it uses up capacity as any other key does.
inline uint64_t key_limit(const Stage& stage) {
  const Parameters& parameters = stage.storage.ledger().parameters();
  return parameters.capacity -
         static_cast<uint64_t>(static_cast<double>(parameters.capacity) * parameters.fpr);
}

}  // namespace bloomline::cpu
