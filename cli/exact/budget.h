// How --memory is shared out.
#pragma once

#include <bloomline/sieve.h>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <mutex>

#include "cli/records.h"

namespace bloomline::cli {

struct MemoryOptions {
  static constexpr uint64_t kLeast = 16 * kMiB;

  uint64_t memory = kGiB;
  std::filesystem::path temporary_folder = "/tmp";
  unsigned threads = Limits().threads;
  size_t compressor_bytes = 0;
};

/// Divides --memory among the program itself, reading, filters and a sieve's table.
///
/// Most of it is free for the filters and the table. If reading meets a long record or a
/// decompressor's window, it takes some of that back, and the table spills to make room.
class Budget {
 public:
  /// `filter_bytes` go to a filter that the user gave. Throws `ArgumentError` if the memory is too
  /// little for any work.
  Budget(const MemoryOptions& options, const InputOptions& input, uint64_t filter_bytes = 0);

  /// For an input, which the budget must outlive.
  [[nodiscard]] const Limits& limits() const { return limits_; }
  [[nodiscard]] const std::filesystem::path& temporary_folder() const { return spool_.folder; }
  /// For the copy of a pipe. There is room for two.
  [[nodiscard]] const Spool::Settings& spool() const { return spool_; }

  /// What filters may take if they must leave room for the longest record.
  [[nodiscard]] size_t most_filter_bytes() const;
  /// What is free now. After a pass, the room for its longest record stays set aside.
  [[nodiscard]] size_t free_bytes() const;
  /// What is free while nothing is being read.
  [[nodiscard]] size_t free_bytes_between_passes() const;

  /// Sets aside `bytes` for the command's own filters, in place of what they had. Throws if reading
  /// has left less than that.
  void hold_filters(size_t bytes);
  /// Call when no decompressor is at work any more.
  void release_window();

  /// Settings for a sieve whose table takes all that is free.
  [[nodiscard]] Sieve::Settings sieve_settings(size_t expected_keys = 0) const;

  /// While a `Loan` exists, the sieve's table is shrunk whenever reading needs more memory.
  class Loan {
   public:
    Loan(Budget& budget, Sieve& sieve) : budget_(budget) { budget.borrower_ = &sieve; }
    Loan(const Loan&) = delete;
    Loan& operator=(const Loan&) = delete;
    ~Loan() { budget_.borrower_ = nullptr; }

   private:
    Budget& budget_;
  };

  /// Throws at once if `input` is so large that its keys may spill, and no temporary file can be
  /// made.
  void check_temporary_folder(const Input& input) const;

 private:
  void raise(size_t& share, size_t bytes);
  [[nodiscard]] size_t taken_bytes() const { return window_bytes_ + record_bytes_ + filter_bytes_; }

  Limits limits_;
  Spool::Settings spool_;
  size_t spill_buffer_bytes_ = 0;
  double record_cost_;  // The memory that a record takes while it is read, per byte.
  size_t shared_bytes_ = 0;

  mutable std::mutex mutex_;
  size_t window_bytes_ = 0;
  size_t record_bytes_ = 0;
  size_t filter_bytes_ = 0;
  Sieve* borrower_ = nullptr;
};

}  // namespace bloomline::cli
