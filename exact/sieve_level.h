// One level of a `Sieve`: a table, and the partitions for the keys that it has no room for. Each
// partition is later taken by a level of its own, with another hash.
//
// No row numbers are stored. A deferred batch leaves one byte for each key, its route, which is
// either the answer or the partition that has it. A partition gives its answers in the order of its
// keys, so following the routes puts all answers back in order.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "bloomline/key_table.h"
#include "bloomline/sieve.h"
#include "bloomline/tape.h"
#include "exact/partition.h"

namespace bloomline::exact {

/// Its calls are those of `Sieve`, without the lock that `shrink` needs.
class SieveLevel {
 public:
  /// `expected_bytes` is what a table of all its keys would take at most, if that is known.
  SieveLevel(Sieve::Goal goal, Sieve::Settings settings, unsigned depth = 0,
             std::optional<uint64_t> expected_bytes = std::nullopt);

  void list(HashedKeys keys, std::span<uint8_t> verdicts);
  void compare(HashedKeys keys, std::span<uint8_t> verdicts, unsigned lane = 0);
  bool defer(HashedKeys keys, std::span<uint8_t> verdicts);
  void shrink(size_t table_bytes);
  void finish(size_t memory, const std::function<void(uint64_t, uint64_t)>& progress);
  std::span<const uint64_t> next_answers();

  /// Whether the lane's table is full and has lately answered so few keys that searching it costs
  /// more than spilling them would. Only the thread that calls `compare` for it may ask.
  [[nodiscard]] bool is_table_wasteful(unsigned lane) const {
    return lanes_[lane].is_wasteful && lanes_[lane].table;
  }
  [[nodiscard]] unsigned lane_count() const { return settings_.lanes; }

  /// Sums over the tables of all lanes.
  struct Totals {
    std::atomic<size_t> keys = 0;
    std::atomic<size_t> bytes = 0;
    std::atomic<bool> is_full = false;
  };
  [[nodiscard]] const Totals& totals() const { return totals_; }

 private:
  struct alignas(64) Lane {
    std::optional<KeyTable> table;  // None once it has been spilled or freed.
    uint64_t lately_asked = 0;
    uint64_t lately_missed = 0;
    bool is_wasteful = false;

    void count_searches(size_t asked, size_t missed);
  };

  template <class Judge>
  void look_up(HashedKeys keys, std::span<uint8_t> verdicts, unsigned lane, bool inserts,
               const Judge& judge);
  void free_tables();
  void make_partitions();
  [[nodiscard]] size_t partition_of(uint64_t hash) const;
  void spill_listed(std::string_view key, uint64_t hash);
  uint8_t spill_asked(std::string_view key, uint64_t hash);
  void record_routes(std::span<const uint8_t> routes);
  void record_counts();
  void answer_partition(size_t number, size_t memory);

  Sieve::Goal goal_;
  Sieve::Settings settings_;
  unsigned depth_;
  size_t partition_count_;
  size_t buffer_bytes_;  // Of one partition.
  std::vector<Lane> lanes_;
  Totals totals_;
  bool has_spilled_listed_ = false;

  SpillFile file_;
  std::vector<Partition> partitions_;  // Empty until a key spills.
  Tape routes_;
  uint64_t deferred_batches_ = 0;

  // Set by `finish`. For `kCounts` the table has answers too, and those come first.
  std::vector<Tape> answer_tapes_;
  std::vector<Tape::Reader> answer_readers_;
  std::optional<Tape::Reader> route_reader_;
  std::vector<uint64_t> answers_;
  // The distinct keys of the partition that was answered last, and so about those of the next.
  std::atomic<uint64_t> keys_per_partition_ = 0;
};

}  // namespace bloomline::exact
