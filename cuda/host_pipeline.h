// Streaming keys from host memory through the device.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "bloomline/answers.h"
#include "bloomline/batch.h"
#include "bloomline/parallel.h"
#include "cuda/kernels.h"

namespace bloomline::cuda {

/// Cuts a batch into chunks. Each of a few threads keeps two chunks in flight, on a stream each, so
/// that staging, copies and kernels all overlap. Its buffers are made on first use, and kept.
class HostPipeline {
 public:
  /// Puts the work for one chunk on a stream. Called from several threads at once.
  using Enqueue = std::function<void(const DeviceBatch&, const Answers&, Stream)>;

  struct Job {
    const BatchHasher& hasher;
    /// Where the answers go on the host; null for an add.
    const bloomline::Answers* answers;
    size_t chunk_keys;
    unsigned thread_limit;
    Enqueue enqueue;

    [[nodiscard]] const Keys& keys() const { return hasher.keys(); }
  };

  explicit HostPipeline(int device);
  ~HostPipeline();

  /// Throws `ArgumentError` if the keys are in device memory, where the host would crash on them.
  static void check_keys(const Keys& keys);

  /// Returns the number of hits, once all is done. Thread-safe.
  size_t run(const Job& job);

 private:
  class Slot;
  class Run;

  std::unique_ptr<Slot> take_slot(size_t chunk_keys);
  void give_back(std::unique_ptr<Slot> slot);

  int device_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Slot>> idle_slots_;
};

}  // namespace bloomline::cuda
