// Taking a batch through the stages of a growing filter, some of its keys at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "bloomline/batch.h"
#include "bloomline/memory.h"
#include "cpu/growth.h"
#include "cpu/job.h"

namespace bloomline::cpu {

/// Some consecutive keys of a batch. It hashes them once, and keeps the hashes for all stages.
class Round {
 public:
  Round(const BatchHasher& hasher, uint64_t seed, unsigned thread_limit);

  /// The most keys that a round should have, for a filter with these stages.
  static size_t most_keys(std::span<const Stage> stages);

  /// Moves on to these keys of the batch, and looks each one up in `stages`. Throws `MemoryError`.
  void look_up(Range keys, std::span<const Stage> stages);

  /// Writes which keys some stage has to their place in the batch's `answers`, and counts them.
  [[nodiscard]] size_t answer_found(Answers answers);

  /// Adds the keys that no stage has to `stage`, with `add_new`'s answers and result.
  size_t add_missing(Stage& stage, Answers answers);

  /// The keys that no stage has, as positions in the batch.
  [[nodiscard]] std::vector<uint64_t> missing() const;
  [[nodiscard]] uint64_t hash_at(size_t position) const;

 private:
  // `part` counts from the round's first key.
  [[nodiscard]] Keys keys_of(Range part) const;
  void look_up_in(const Stage& stage, Range part, unsigned thread_limit);
  [[nodiscard]] uint64_t valid_word(size_t word) const;

  const BatchHasher& hasher_;
  uint64_t seed_;
  unsigned thread_limit_;
  const uint64_t* integers_;  // The whole batch, if it is 64-bit integers. Those need no buffer.

  Range keys_{};
  Memory hashes_;
  std::vector<uint64_t> found_;      // A bit for each key, even a null.
  std::vector<uint64_t> work_bits_;  // Temporary room, of the same size as `found_`.
};

}  // namespace bloomline::cpu
