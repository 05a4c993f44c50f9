// How --memory is shared out.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>

#include "cli/records.h"

namespace bloomline::cli {

struct MemoryOptions {
  static constexpr uint64_t kLeast = 16 * kMiB;

  uint64_t memory = kGiB;
  std::filesystem::path temporary_folder = "/tmp";
  unsigned threads = Limits().threads;
  size_t compressor_bytes = 0;
};

/// Shares that, with the program itself, sum to no more than the bound on resident memory.
struct Budget {
  /// `filter_bytes` go to a filter that the user gave. Throws `ArgumentError` if the memory is too
  /// little for any work.
  Budget(const MemoryOptions& options, const InputOptions& input, uint64_t filter_bytes = 0);

  /// What is left for filters and tables, while records of up to `record_bytes` are being read.
  [[nodiscard]] size_t working_bytes(size_t record_bytes) const;

  /// Throws now if keys from `input` may have to spill, and could not.
  void check_temporary_folder(const Input& input) const;

  Limits limits;
  /// For the copy of a pipe, or for the counts of `duplicates`. There is room for two.
  Spool::Settings large_spool;
  /// For each of the many spools of a `Sieve`.
  Spool::Settings spill_spool;
  /// Shared between a long record and `working_bytes`.
  size_t free_bytes = 0;
  /// The memory that a record takes while it is read, as a multiple of its size.
  double record_cost = 0;
};

}  // namespace bloomline::cli
