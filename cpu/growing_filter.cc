#include "bloomline/growing_filter.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "bloomline/batch.h"
#include "bloomline/errors.h"
#include "bloomline/message.h"
#include "cpu/growth.h"
#include "cpu/round.h"

namespace bloomline {
namespace {

using cpu::Round;
using cpu::Stage;

// The fewest keys in a round. If the last stage may not hold them all, they are added one by one.
constexpr size_t kLeastRound = 1024;

// How many more new keys the last stage takes before another stage is needed. A stage goes over its
// limit only if no other can follow, and then it takes any number.
uint64_t room_in(const Stage& last) {
  const uint64_t limit = cpu::key_limit(last);
  return last.keys <= limit ? limit - last.keys : UINT64_MAX;
}

// Does nothing if the chain can grow no further.
void grow(const Growth& growth, std::vector<Stage>& stages, uint64_t least_keys = 0) {
  if (const std::optional<Parameters> next = cpu::plan_next_stage(growth, stages, least_keys)) {
    stages.push_back({Storage(Ledger(*next))});
  }
}

std::vector<Stage> first_stage(const Growth& growth, uint64_t least_keys = 0) {
  cpu::validate(growth);
  std::vector<Stage> stages;
  grow(growth, stages, least_keys);
  return stages;
}

}  // namespace

GrowingFilter::GrowingFilter(const Growth& growth, const KeyOptions& key_options)
    : GrowingFilter(growth, KeyType(key_options), first_stage(growth)) {}

GrowingFilter::GrowingFilter(const Growth& growth, const KeyType& key_type,
                             std::vector<Stage> stages)
    : growth_(growth), ledger_(Parameters{}, key_type), stages_(std::move(stages)) {}

void GrowingFilter::reserve(uint64_t keys) {
  check_writable();
  if (stages_.size() > 1 || stages_[0].keys > 0 || keys <= cpu::key_limit(stages_[0])) return;
  stages_ = first_stage(growth_, keys);
}

void GrowingFilter::add(const Keys& keys, const Options& options) { insert(keys, {}, options); }

size_t GrowingFilter::add_new(const Keys& keys, Flags is_new, const Options& options) {
  return insert(keys, Answers::checked(Answers::Form::kFlags, is_new.bytes(), keys.size()),
                options);
}

size_t GrowingFilter::contains(const Keys& keys, Flags hits, const Options& options) const {
  return query(keys, Answers::checked(Answers::Form::kFlags, hits.bytes(), keys.size()), options);
}

size_t GrowingFilter::contains_bitmap(const Keys& keys, std::span<uint8_t> bitmap,
                                      const Options& options) const {
  return query(keys, Answers::checked(Answers::Form::kBitmap, bitmap, keys.size()), options);
}

size_t GrowingFilter::count(const Keys& keys, const Options& options) const {
  return query(keys, {}, options);
}

std::vector<uint64_t> GrowingFilter::indices(const Keys& keys, const Options& options) const {
  return hit_indices(keys.size(), [&](std::span<uint8_t> bitmap) {
    return contains_bitmap(keys, bitmap, options);
  });
}

size_t GrowingFilter::query(const Keys& keys, Answers answers, const Options& options) const {
  const Batch batch(keys, key_type(), Batch::Use::kQuery, options.threads);
  const BatchHasher hasher(batch, growth_.seed);
  Round round(hasher, growth_.seed, options.threads);
  const size_t step = Round::most_keys(stages_);
  size_t found = 0;
  for (size_t first = 0; first < keys.size(); first += step) {
    round.look_up({first, std::min(first + step, keys.size())}, stages_);
    found += round.answer_found(answers);
  }
  return found;
}

// Gives the bits and the answers that `add_hash` would, key by key.
size_t GrowingFilter::insert(const Keys& keys, Answers answers, const Options& options) {
  check_writable();
  const Batch batch(keys, key_type(), Batch::Use::kAdd, options.threads);
  const BatchHasher hasher(batch, growth_.seed);
  ledger_.admit(batch.type());

  Round round(hasher, growth_.seed, options.threads);
  size_t added = 0;
  for (Range next{0, 0}; next.end < keys.size();) {
    const uint64_t room = room_in(stages_.back());
    const size_t step =
        std::clamp<uint64_t>(room - room % cpu::kChunk, kLeastRound, Round::most_keys(stages_));
    next = {next.end, std::min(next.end + step, keys.size())};
    if (next.size() <= room) {
      // The last stage would hold these even if all were new.
      round.look_up(next, std::span(stages_).first(stages_.size() - 1));
      added += round.add_missing(stages_.back(), answers);
      continue;
    }
    round.look_up(next, stages_);
    const bool has_flags = answers.form == Answers::Form::kFlags;
    if (has_flags) std::fill_n(answers.bytes + next.begin, next.size(), 0);
    for (const uint64_t position : round.missing()) {
      if (!add_hash(round.hash_at(position))) continue;
      ++added;
      if (has_flags) answers.bytes[position] = 1;
    }
  }
  if (!options.allow_overfill) check_fill();
  return added;
}

bool GrowingFilter::any_has(std::span<const Stage> stages, uint64_t hash) {
  const auto test = cpu::contains_one.load(std::memory_order_relaxed);
  // Newest first, since that is where most keys are.
  return std::any_of(stages.rbegin(), stages.rend(), [&](const Stage& stage) {
    return test(stage.storage.lines().data(), stage.storage.ledger().shape(), hash);
  });
}

bool GrowingFilter::add_hash(uint64_t hash) {
  if (any_has(stages_, hash)) return false;
  if (room_in(stages_.back()) == 0) grow(growth_, stages_);
  Stage& last = stages_.back();
  const auto test_and_add = cpu::test_and_add_one.load(std::memory_order_relaxed);
  test_and_add(last.storage.writable_lines().data(), last.storage.ledger().shape(), hash);
  ++last.keys;
  return true;
}

void GrowingFilter::check_writable() const {
  if (!read_only()) return;
  throw ArgumentError(stages_.empty()
                          ? "this filter was moved from; assign another to it first"
                          : "a mapped filter is read-only; to change it, copy it or load the file");
}

void GrowingFilter::check_fill() const {
  if (stages_.empty() || stages_.back().keys <= cpu::key_limit(stages_.back())) return;
  const cpu::Totals held = cpu::totals_of(stages_);
  const uint64_t fit = held.keys - stages_.back().keys + cpu::key_limit(stages_.back());
  const bool is_bounded = growth_.max_bytes && stages_.size() < cpu::kMostStages;
  throw OverfillError(
      message("the growing filter is overfilled: ", fit, " keys fit at an error rate of ", fpr(),
              is_bounded ? message(" in ", *growth_.max_bytes, " bytes") : "",
              ", and it has at least ", held.keys, "; allow it ",
              is_bounded ? "more memory or " : "", "a higher error rate"),
      held.keys, /*saturated=*/true);
}

void GrowingFilter::clear() {
  check_writable();
  *this = GrowingFilter(growth_, key_type().emptied(), first_stage(growth_));
}

size_t GrowingFilter::size_bytes() const { return cpu::totals_of(stages_).bytes; }

Fill GrowingFilter::fill() const {
  Fill fill;
  for (const Stage& stage : stages_) {
    const auto keys = static_cast<double>(stage.keys);
    fill.keys += keys;
    fill.fpr += (1 - fill.fpr) * expected_fpr(stage.storage.ledger().shape(), keys);
    fill.saturated = stage.keys > cpu::key_limit(stage);
  }
  return fill;
}

bool operator==(const GrowingFilter& left, const GrowingFilter& right) {
  return std::ranges::equal(left.stages_, right.stages_, [](const Stage& one, const Stage& other) {
    const std::span lines = one.storage.lines();
    return one.storage.ledger().shape() == other.storage.ledger().shape() &&
           std::memcmp(lines.data(), other.storage.lines().data(), lines.size_bytes()) == 0;
  });
}

}  // namespace bloomline
