// Exact answers about any number of keys, in bounded memory.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "cli/exact/budget.h"
#include "cli/exact/key_table.h"
#include "cli/exact/marks.h"
#include "cli/progress.h"
#include "cli/records.h"

namespace bloomline::cli {

/// Takes records in input order, compares their keys byte for byte, and marks some of them.
///
/// Keys go into a table until it is full. It then still answers for the keys that it has, and the
/// others are spilled to partitions by their hashes, so that all records of one key meet in one
/// partition, still in order. Each partition later gets a sieve of its own, with another hash.
class Sieve {
 public:
  enum class Goal {
    kMarkRepeats,  ///< Mark each record whose key an earlier one had.
    kMarkListed,   ///< Mark each record whose key was given to `list`.
    kCount,        ///< Mark the first record of each repeated key, with the key's count.
  };

  Sieve(Goal goal, size_t table_bytes, const Budget& budget, Hasher hasher)
      : Sieve({goal, table_bytes, budget.spill_spool, hasher}, 0,
              goal == Goal::kCount ? budget.large_spool : budget.spill_spool) {}

  /// Takes the flagged keys of a block as members of the list. Call before any `sift`.
  void list(const Block& block);

  /// Takes the flagged records of a block. While `is_prompt()` holds after the call, the block's
  /// flags are now its marks. From then on, marks come from `finish`.
  void sift(Block& block);

  [[nodiscard]] bool is_prompt() const {
    return settings_.goal != Goal::kCount && partitions_.empty();
  }

  /// The marks that were not given promptly.
  Marks finish() &&;

 private:
  struct Settings {
    Goal goal;
    size_t table_bytes;
    Spool::Settings spool;
    Hasher hasher;
  };

  struct Candidate {
    uint64_t number;
    uint64_t hash;
    std::string_view key;
  };

  Sieve(const Settings& settings, unsigned depth, const Spool::Settings& marks);

  void gather(const Block& block);
  void settle_candidates();
  bool settle(const Candidate& candidate);
  void spill(const Candidate& candidate);
  void sift_partition(Spool partition, Progress& progress);
  Marks finish(Progress& progress);

  Settings settings_;
  unsigned depth_;
  std::optional<KeyTable> table_;
  std::vector<Spool> partitions_;  // Empty until the table is full.
  Marks marks_;
  std::vector<Candidate> candidates_;
  std::vector<uint64_t> marked_;  // The numbers of those among `candidates_` that got a mark.
};

}  // namespace bloomline::cli
