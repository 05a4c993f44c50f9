#include "cli/exact/budget.h"

#include <bloomline/errors.h>
#include <bloomline/memory.h>
#include <fmt/core.h>

#include <algorithm>

namespace bloomline::cli {
namespace {

// Code, libraries, stacks and the heap's own slack.
constexpr size_t kProgramBytes = 8 * kMiB;
constexpr size_t kLeastFreeBytes = kMiB;

// A line is read with up to an eighth too much, which is then copied. A field may be unescaped into
// a copy too, and simdjson takes up to five bytes more for each byte of a line.
constexpr double kLineCost = 1.5;
constexpr double kFieldCost = 7.5;
// A column of a key that is not plain is folded, encoded and copied.
constexpr double kTypedCost = 3;
// Beside the record that is being read, a table must have room for its key, and for a filter.
constexpr double kKeptCost = 2.5;
// A decompressor is gone before the tables grow, so it need only leave room for a long line.
constexpr double kWindowShare = 0.6;

double record_cost_of(const InputOptions& input) {
  const double columns = std::max<size_t>(1, input.columns.size());
  return (input.columns.empty() ? kLineCost : kFieldCost) +
         (input.has_plain_keys() ? 0 : kTypedCost * columns);
}

}  // namespace

Budget::Budget(const MemoryOptions& options, const InputOptions& input, uint64_t filter_bytes)
    : record_cost(record_cost_of(input)) {
  const uint64_t memory = options.memory;
  const uint64_t least = MemoryOptions::kLeast + options.compressor_bytes / 4 * 5 / kMiB * kMiB;
  if (memory < least) {
    throw ArgumentError(fmt::format(
        "--memory {} is too little{}; give at least {}M", format_size(memory),
        options.compressor_bytes > 0 ? " to compress the output too" : "", least / kMiB));
  }
  // A block's arrays take up to twice its text.
  const auto thread_bytes = static_cast<size_t>(limits.block_bytes * (record_cost + 2.5));
  limits.threads = std::clamp<uint64_t>(memory / 12 / thread_bytes, 1, options.threads);
  limits.memory = memory;

  const size_t large_bytes = memory / 16;
  large_spool = {options.temporary_folder, large_bytes / 2};
  // Each level of spilling has a few dozen spools, and each is some 30 times smaller than the last.
  constexpr size_t kMostSpools = 256;
  const size_t spill_bytes = std::min(memory / 16, kMostSpools * 64 * kKiB);
  spill_spool = {options.temporary_folder, spill_bytes / kMostSpools};

  free_bytes = memory - kProgramBytes - limits.threads * thread_bytes - large_bytes - spill_bytes -
               options.compressor_bytes;
  const size_t filter_pages = Memory::footprint(filter_bytes);
  if (filter_pages + kLeastFreeBytes > free_bytes) {
    throw ArgumentError(fmt::format("--memory {} is too little for a filter of {}; give {}M",
                                    format_size(memory), format_size(filter_bytes),
                                    (filter_pages * 4 / 3 + least) / kMiB));
  }
  free_bytes -= filter_pages;
  const auto longest = static_cast<size_t>(free_bytes / (record_cost + kKeptCost));
  limits.record_bytes = std::clamp(longest, limits.block_bytes, kMaxRecordBytes);
  limits.window_bytes = static_cast<uint64_t>(free_bytes * kWindowShare);
}

void Budget::check_temporary_folder(const Input& input) const {
  // A short key takes several times its size in a table.
  if (input.size() > free_bytes / 16) Spool::check_folder(spill_spool.folder);
}

size_t Budget::working_bytes(size_t record_bytes) const {
  if (record_bytes <= limits.block_bytes) return free_bytes;
  return free_bytes -
         static_cast<size_t>(std::min(record_bytes, limits.record_bytes) * record_cost);
}

}  // namespace bloomline::cli
