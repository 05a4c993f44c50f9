#include "cli/exact/sieve.h"

#include <algorithm>
#include <cstring>
#include <string>
#include <utility>

namespace bloomline::cli {
namespace {

// More partitions mean fewer levels, but each takes a buffer and a file descriptor.
constexpr size_t kPartitions = 32;

// A candidate's number is its record's plus one. This one stands for a member of the list.
constexpr uint64_t kListed = 0;

}  // namespace

Sieve::Sieve(const Settings& settings, unsigned depth, const Spool::Settings& marks)
    : settings_(settings),
      depth_(depth),
      table_(std::in_place, settings.table_bytes, settings.goal == Goal::kCount ? sizeof(Mark) : 0),
      marks_(marks) {}

void Sieve::list(const Block& block) {
  gather(block);
  for (Candidate& candidate : candidates_) candidate.number = kListed;
  settle_candidates();
}

void Sieve::sift(Block& block) {
  gather(block);
  settle_candidates();
  if (is_prompt()) {
    std::ranges::fill(block.flags, 0);
    for (const uint64_t number : marked_) block.flags[number - block.first_number] = 1;
  } else {
    for (const uint64_t number : marked_) marks_.add({number});
  }
}

void Sieve::gather(const Block& block) {
  // Flags are too random to branch on, so their places are packed first, without a branch.
  std::vector<uint64_t>& places = marked_;
  places.resize(block.flags.size());
  size_t count = 0;
  for (size_t i = 0; i < block.flags.size(); ++i) {
    places[count] = i;
    count += block.flags[i];
  }
  candidates_.resize(count);
  for (size_t i = 0; i < count; ++i) {
    const size_t place = places[i];
    candidates_[i] = {block.first_number + place + 1, block.hashes[place], block.key(place)};
  }
}

void Sieve::settle_candidates() {
  // Enough to cover a trip to memory, twice.
  constexpr size_t kKeysAhead = 12;
  constexpr size_t kSlotsAhead = 2 * kKeysAhead;
  marked_.clear();
  const size_t size = candidates_.size();
  for (size_t i = 0; i < size; ++i) {
    if (i + kSlotsAhead < size) table_->prefetch_slot(candidates_[i + kSlotsAhead].hash);
    if (i + kKeysAhead < size) table_->prefetch_key(candidates_[i + kKeysAhead].hash);
    if (settle(candidates_[i])) marked_.push_back(candidates_[i].number - 1);
  }
}

// Returns whether the candidate is known now to have a mark.
bool Sieve::settle(const Candidate& candidate) {
  if (settings_.goal == Goal::kMarkListed && candidate.number != kListed) {
    const bool is_listed = table_->contains(candidate.key, candidate.hash);
    if (!is_listed && !partitions_.empty()) spill(candidate);
    return is_listed;
  }
  const KeyTable::Place place = table_->insert(candidate.key, candidate.hash);
  if (place.value == nullptr) {
    spill(candidate);
    return false;
  }
  if (settings_.goal == Goal::kCount) {
    Mark mark{candidate.number - 1};
    if (!place.is_new) std::memcpy(&mark, place.value, sizeof mark);
    ++mark.count;
    std::memcpy(place.value, &mark, sizeof mark);
  }
  return settings_.goal == Goal::kMarkRepeats && !place.is_new;
}

void Sieve::spill(const Candidate& candidate) {
  while (partitions_.size() < kPartitions) partitions_.emplace_back(settings_.spool);
  Spool& partition = partitions_[candidate.hash % kPartitions];
  partition.append_number(candidate.number);
  partition.append_number(candidate.key.size());
  partition.append(candidate.key);
}

// Takes the candidates that the sieve above spilled, in batches so that prefetching works.
void Sieve::sift_partition(Spool partition, Progress& progress) {
  constexpr size_t kBatchKeys = 1024;
  constexpr size_t kBatchBytes = 64 * kKiB;
  SpoolReader reader(partition, kBatchBytes);
  std::vector<char> copies(kBatchBytes);
  std::vector<std::string_view> keys;
  std::vector<uint64_t> hashes;
  while (!reader.at_end()) {
    candidates_.clear();
    keys.clear();
    // The key that overflows the batch is its last, and so can stay in the reader.
    for (size_t used = 0; used < kBatchBytes && keys.size() < kBatchKeys && !reader.at_end();) {
      const uint64_t number = reader.number();
      std::string_view key = reader.bytes(reader.number());
      if (used + key.size() < kBatchBytes)
        key = {&copies[used], key.copy(&copies[used], key.size())};
      used += key.size();
      candidates_.push_back({number, 0, key});
      keys.push_back(key);
    }
    hashes.resize(keys.size());
    settings_.hasher(keys, spec::mix(depth_), hashes, 0);
    for (size_t i = 0; i < keys.size(); ++i) candidates_[i].hash = hashes[i];
    settle_candidates();
    for (const uint64_t number : marked_) marks_.add({number});
  }
  if (depth_ == 1) progress.advance(partition.size());
}

Marks Sieve::finish() && {
  uint64_t spilled = 0;
  for (const Spool& partition : partitions_) spilled += partition.size();
  Progress progress("Comparing the rest", spilled);
  return finish(progress);
}

Marks Sieve::finish(Progress& progress) {
  if (settings_.goal == Goal::kCount) {
    table_->for_each_value([&](const char* value) {
      Mark mark;
      std::memcpy(&mark, value, sizeof mark);
      if (mark.count > 1) marks_.add(mark);
    });
  }
  table_.reset();
  candidates_ = decltype(candidates_)();
  if (partitions_.empty()) return std::move(marks_);

  std::vector<Marks> lists;
  lists.push_back(std::move(marks_));
  for (Spool& partition : partitions_) {
    if (partition.size() == 0) continue;
    Sieve below(settings_, depth_ + 1, settings_.spool);
    below.sift_partition(std::move(partition), progress);
    lists.push_back(below.finish(progress));
  }
  return Marks::merge(lists, settings_.spool);
}

}  // namespace bloomline::cli
