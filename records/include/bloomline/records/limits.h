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
  /// Only one thread can read at a time, so more threads than this would only wait.
  static constexpr unsigned kMostThreads = 8;

  unsigned threads = std::min(available_threads(), kMostThreads);
  /// Larger blocks mean fewer system calls and handovers; smaller ones stay in a core's own cache.
  size_t block_bytes = 256 * kKiB;
  size_t record_bytes = kMaxRecordBytes;
  /// The largest window of a decompressor, which is the earlier text that it must keep.
  uint64_t window_bytes = UINT64_MAX;
  /// The --memory from which `window_bytes` was derived. The error for too large a window asks for
  /// `kMemoryPerWindowByte` more bytes of it for each byte that is missing.
  uint64_t memory = 0;
  static constexpr double kMemoryPerWindowByte = 2.2;

  /// Reading calls these before it takes more memory, so that the caller can free some or throw.
  /// `before_window` gets the bytes that all decompressors' windows will take. `before_long_record`
  /// gets the bytes so far of a record that is longer than a block. Any thread may call them.
  std::function<void(uint64_t)> before_window = [](uint64_t) {};
  std::function<void(uint64_t)> before_long_record = [](uint64_t) {};
};

}  // namespace bloomline::records
