// What reading may use of the machine.
#pragma once

#include <bloomline/machine.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>

#include "bloomline/records/sizes.h"

namespace bloomline::records {

/// The longest record, with its line end.
inline constexpr size_t kMaxRecordBytes = 80 * kMiB;

struct Limits {
  /// Reading is one thread at a time, so more than this would only wait.
  static constexpr unsigned kMostThreads = 8;

  unsigned threads = std::min(available_threads(), kMostThreads);
  /// Larger blocks mean fewer system calls and handovers; smaller ones stay in a core's own cache.
  size_t block_bytes = 256 * kKiB;
  size_t record_bytes = kMaxRecordBytes;
  /// The most earlier text that a decompressor may keep.
  uint64_t window_bytes = UINT64_MAX;
  /// The bound on the whole process from which `window_bytes` was derived, for messages. Raising it
  /// by `kMemoryPerWindowByte` bytes must make room for one more byte of window.
  uint64_t memory = 0;
  static constexpr double kMemoryPerWindowByte = 2.2;

  /// For a caller that lends the memory to something else meanwhile. They are called, from any
  /// thread, before decompressors' windows come to take so many bytes in all, and before a record
  /// that is longer than a block comes to have so many. They may throw.
  std::function<void(uint64_t)> before_window = [](uint64_t) {};
  std::function<void(uint64_t)> before_long_record = [](uint64_t) {};
};

}  // namespace bloomline::records
