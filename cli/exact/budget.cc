#include "cli/exact/budget.h"

#include <bloomline/errors.h>
#include <bloomline/memory.h>
#include <fmt/format.h>

#include <algorithm>

namespace bloomline::cli {
namespace {

// Code, libraries, stacks and the heap's own slack.
constexpr size_t kProgramBytes = 8 * kMiB;
constexpr size_t kLeastFreeBytes = kMiB;

// The memory that a record takes while it is read, as a multiple of its length. A line is read with
// up to an eighth too much, which is then copied; the rest is a margin for the heap and for a table
// that is spilling. A field may also be unescaped into a copy, and simdjson takes up to five bytes
// more for each byte of a line.
constexpr double kLineCost = 2;
constexpr double kFieldCost = 8;
// A column of a key that is not plain is folded, encoded and copied.
constexpr double kTypedCost = 3;
// Beside the longest record, this multiple of its length must be free for its key and a filter.
constexpr double kKeptCost = 2;
// A decompressor's window must leave room for a filter and a line.
constexpr double kWindowShare = 0.6;
// A raw key of eight bytes is encoded in nine, and has a view and a hash.
constexpr double kRawCost = 3;
// Larger buffers for the temporary files make spilling no faster.
constexpr size_t kMostSpillBufferBytes = 24 * kMiB;

double record_cost_of(const InputOptions& input) {
  if (input.raw) return kRawCost;
  const double columns = std::max<size_t>(1, input.columns.size());
  return (input.columns.empty() ? kLineCost : kFieldCost) +
         (input.has_plain_keys() ? 0 : kTypedCost * columns);
}

}  // namespace

Budget::Budget(const MemoryOptions& options, const InputOptions& input, uint64_t filter_bytes)
    : record_cost_(record_cost_of(input)) {
  const uint64_t memory = options.memory;
  const uint64_t least = MemoryOptions::kLeast + options.compressor_bytes / 4 * 5 / kMiB * kMiB;
  if (memory < least) {
    throw ArgumentError(fmt::format(
        "--memory {} is too little{}; give at least {}M", format_size(memory),
        options.compressor_bytes > 0 ? " to compress the output too" : "", least / kMiB));
  }
  // A block's arrays take up to twice its text.
  const auto thread_bytes = static_cast<size_t>(limits_.block_bytes * (record_cost_ + 2.5));
  limits_.threads =
      std::clamp<uint64_t>((memory - kProgramBytes) / 5 / thread_bytes, 1, options.threads);
  limits_.memory = memory;

  const size_t usable = memory - kProgramBytes - options.compressor_bytes;
  spool_ = {options.temporary_folder, memory / 64};
  spill_buffer_bytes_ = std::min(usable / 7, kMostSpillBufferBytes);
  const size_t fixed_bytes =
      limits_.threads * thread_bytes + 2 * spool_.memory + spill_buffer_bytes_;
  const size_t filter_pages = Memory::footprint(filter_bytes);
  if (fixed_bytes + filter_pages + kLeastFreeBytes > usable) {
    throw ArgumentError(fmt::format(
        "--memory {} is too little for {}; give {}M", format_size(memory),
        filter_bytes > 0 ? "a filter of " + format_size(filter_bytes) : "so many columns",
        ((filter_pages + thread_bytes) * 3 / 2 + least) / kMiB));
  }
  shared_bytes_ = usable - fixed_bytes - filter_pages;
  const auto longest = static_cast<size_t>(shared_bytes_ / (record_cost_ + kKeptCost));
  limits_.record_bytes = std::clamp(longest, limits_.block_bytes, kMaxRecordBytes);
  limits_.window_bytes = static_cast<uint64_t>(shared_bytes_ * kWindowShare);

  limits_.before_window = [this](uint64_t bytes) { raise(window_bytes_, bytes); };
  limits_.before_long_record = [this](uint64_t bytes) {
    raise(record_bytes_, static_cast<size_t>(std::min(bytes, limits_.record_bytes) * record_cost_));
  };
}

size_t Budget::most_filter_bytes() const {
  // At most half is kept for a long record, since many keys are more likely than such a record.
  const auto record = static_cast<size_t>(limits_.record_bytes * record_cost_);
  return std::min(shared_bytes_ - std::min(record, shared_bytes_ / 2), free_bytes());
}

size_t Budget::free_bytes() const {
  const std::lock_guard lock(mutex_);
  return shared_bytes_ - taken_bytes();
}

size_t Budget::free_bytes_between_passes() const {
  const std::lock_guard lock(mutex_);
  return shared_bytes_ - filter_bytes_;
}

void Budget::hold_filters(size_t bytes) {
  std::unique_lock lock(mutex_);
  filter_bytes_ = std::min(filter_bytes_, bytes);
  lock.unlock();
  raise(filter_bytes_, bytes);
}

void Budget::release_window() {
  const std::lock_guard lock(mutex_);
  window_bytes_ = 0;
}

void Budget::raise(size_t& share, size_t bytes) {
  const std::lock_guard lock(mutex_);
  if (bytes <= share) return;
  if (taken_bytes() - share + bytes > shared_bytes_) {
    throw Error(fmt::format(
        "--memory {} is too little for this input's long records or decompression together with "
        "its keys; give --memory {}M",
        format_size(limits_.memory), 2 * limits_.memory / kMiB));
  }
  share = bytes;
  if (borrower_ != nullptr) borrower_->shrink(shared_bytes_ - taken_bytes());
}

Sieve::Settings Budget::sieve_settings(size_t expected_keys) const {
  return {.table_bytes = free_bytes(),
          .buffer_bytes = spill_buffer_bytes_,
          .folder = temporary_folder(),
          .threads = limits_.threads,
          .expected_keys = expected_keys};
}

void Budget::check_temporary_folder(const Input& input) const {
  // A short key takes many times its size in a table.
  if (input.size() > shared_bytes_ / 16) SpillFile::check_folder(temporary_folder());
}

}  // namespace bloomline::cli
