#include "cpu/growth.h"

#include <algorithm>

#include "bloomline/errors.h"
#include "bloomline/message.h"

namespace bloomline::cpu {
namespace {

// Small, so that a filter of a few keys is cheap to keep and to send.
constexpr uint64_t kFirstStageBytes = uint64_t{64} << 10;
constexpr uint64_t kMostStageBytes = uint64_t{UINT32_MAX} * sizeof(Line);

// Each stage costs every later key a probe, so stages are as large as the promised memory allows. A
// new stage brings all stages together to this many times the size of a fixed filter of the keys so
// far.
constexpr double kMostTimesFixed = 3.95;
// With fewer keys than this, the fixed filter is taken to be one for this many.
constexpr uint64_t kLeastKeysToPlanFor = 1'000'000;

// Each stage takes this share of the error rate that earlier stages have left, so the sum never
// reaches the rate asked for. A larger share would save memory in the first stages, and cost more
// in the later ones.
constexpr double kShare = 1.0 / 8;
// The last stage that fits in `max_bytes` takes nearly all that is left, but for a safety margin.
constexpr double kLastShare = 7.0 / 8;

// Large blocks take up whole huge pages.
uint64_t without_a_partial_page(uint64_t bytes) {
  constexpr uint64_t kHugePage = uint64_t{2} << 20;
  return bytes < kHugePage ? bytes : bytes - bytes % kHugePage;
}

// `fixed` is the shape of a fixed filter for kLeastKeysToPlanFor keys.
uint64_t wanted_bytes(const Shape& fixed, const Totals& held) {
  if (held.bytes == 0) return kFirstStageBytes;
  const double scale = std::max(1.0, static_cast<double>(held.keys) / kLeastKeysToPlanFor);
  const auto allowed = static_cast<uint64_t>(kMostTimesFixed * scale * size_in_bytes(fixed));
  // Grow by at least half. At a very high error rate, `allowed` can be less than is already held.
  return std::max(allowed, held.bytes + held.bytes / 2) - held.bytes;
}

// Whether what is left of `max_bytes` is worth the probe that another stage would cost.
bool has_room_for_a_stage(uint64_t max_bytes, uint64_t held_bytes) {
  constexpr uint64_t kLeastBytes = 1024;
  return held_bytes == 0 || max_bytes >= held_bytes + std::max(held_bytes / 8, kLeastBytes);
}

// The most keys that a filter of this shape holds at an error rate of `fpr`.
uint64_t capacity_of(const Shape& shape, double fpr) {
  uint64_t capacity = 0;
  for (uint64_t step = uint64_t{1} << 48; step > 0; step /= 2) {
    if (expected_fpr(shape, static_cast<double>(capacity + step)) <= fpr) capacity += step;
  }
  return capacity;
}

// The size at which a filter with as many cache lines per key as `like` holds `keys` at `fpr`.
uint64_t bytes_for(uint64_t keys, const Shape& like, double fpr) {
  if (keys == 0) return 0;
  const double scale = static_cast<double>(keys) / std::max<uint64_t>(capacity_of(like, fpr), 1);
  return static_cast<uint64_t>(std::min<double>(scale * size_in_bytes(like), kMostStageBytes));
}

}  // namespace

Totals totals_of(std::span<const Stage> stages) {
  Totals totals;
  for (const Stage& stage : stages) {
    totals.keys += stage.keys;
    totals.bytes += stage.storage.lines().size_bytes();
    totals.fpr += stage.storage.ledger().parameters().fpr;
  }
  return totals;
}

void validate(const Growth& growth) {
  validate(Parameters{.shape = {}, .fpr = growth.fpr});
  if (growth.fpr < Growth::kLeastFpr) {
    throw ArgumentError(message("the fpr of a growing filter must be at least ", Growth::kLeastFpr,
                                ", but is ", growth.fpr, "; for no errors at all, use a Set"));
  }
  if (growth.max_bytes && *growth.max_bytes < sizeof(Line)) {
    throw ArgumentError(message("max_bytes must be at least 64, but is ", *growth.max_bytes));
  }
}

std::optional<Parameters> plan_next_stage(const Growth& growth, std::span<const Stage> stages,
                                          uint64_t least_keys) {
  const Totals held = totals_of(stages);
  const uint64_t max_bytes = growth.max_bytes.value_or(UINT64_MAX);
  if (stages.size() == kMostStages || !has_room_for_a_stage(max_bytes, held.bytes)) return {};

  const Shape fixed = choose_parameters({.capacity = kLeastKeysToPlanFor, .fpr = growth.fpr}).shape;
  const uint64_t wanted = std::max(wanted_bytes(fixed, held),
                                   bytes_for(least_keys, fixed, (growth.fpr - held.fpr) * kShare));
  const uint64_t bytes =
      without_a_partial_page(std::min({wanted, max_bytes - held.bytes, kMostStageBytes}));
  const bool is_last = !has_room_for_a_stage(max_bytes, held.bytes + bytes);
  const double fpr = (growth.fpr - held.fpr) * (is_last ? kLastShare : kShare);

  // With more keys than this, equal 64-bit hashes would take over half of the stage's error rate,
  // and further memory would buy less and less.
  const auto most_keys = static_cast<uint64_t>(fpr * 0x1p63);
  if (most_keys == 0) return {};

  // At its lower error rate, a stage could save memory by using more cache lines for each key. But
  // every later key probes the stage, so that pays only for the last one that `max_bytes` allows.
  const Shape shape{growth.seed, static_cast<uint32_t>(bytes / sizeof(Line)), fixed.lines_per_key};
  const Parameters next =
      is_last ? choose_parameters({.fpr = fpr, .max_bytes = bytes, .seed = growth.seed})
              : Parameters{shape, capacity_of(shape, fpr), fpr};
  if (next.capacity <= most_keys) return next;
  return choose_parameters(
      {.capacity = most_keys, .fpr = fpr, .max_bytes = bytes, .seed = growth.seed});
}

}  // namespace bloomline::cpu
