// The operations that choose between kernels, or take several.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "cuda/kernels.h"
#include "cuda/runtime.h"

namespace bloomline::cuda {

/// A device, as one filter uses it.
struct Device {
  explicit Device(int ordinal) : info(device_info(ordinal)), scratch(ScratchPool::of(info)) {}

  [[nodiscard]] Queue queue(Stream stream) const { return {stream, info.multiprocessors}; }

  DeviceInfo info;
  std::shared_ptr<const ScratchPool> scratch;
};

/// How many keys of a batch, from the first on, `AddKernel::kAutomatic` partitions.
size_t keys_worth_partitioning(const DeviceInfo& info, const Shape& shape, size_t key_count);

/// Puts the add on the stream. Partitioning gives way to the cooperative kernel for strings, for
/// batches with nulls, and when there is no room for it.
void run_add(const Device& device, Stream stream, AddKernel kernel, const Target& target,
             const DeviceBatch& keys);

/// A sum on the device, which starts at 0.
class Total {
 public:
  Total(const Device& device, Stream stream);

  [[nodiscard]] uint64_t* get() const { return value_.get(); }
  /// Waits for the stream.
  [[nodiscard]] uint64_t fetch() const { return cuda::fetch(get(), stream_); }

 private:
  Stream stream_;
  ScratchPool::Block<uint64_t> value_;
};

/// The number of set bits in the filter. Waits for the stream.
uint64_t count_bits(const Device& device, Stream stream, const Target& target);

/// Counts the filter's set bits without making the host wait. Every `start` must be on the same
/// stream.
class BackgroundCount {
 public:
  void start(const Device& device, Stream stream, const Target& target);
  /// The number of bits, once the count that was started last has finished.
  [[nodiscard]] std::optional<uint64_t> result() const;

 private:
  PinnedMemory bits_ = make_pinned(sizeof(uint64_t));
  Event done_ = make_event();
};

/// Turns a query's answers into a dense array.
class Compaction {
 public:
  Compaction(const Device& device, Stream stream, const DeviceBatch& keys);

  /// For the query, which must go on the stream before `gather` is called.
  [[nodiscard]] Answers answers() const {
    return {.bitmap = bitmap_.get(), .tile_counts = tile_counts_.get()};
  }

  /// The positions of the hits, or else the keys at them. Waits for the stream.
  [[nodiscard]] DeviceBuffer gather(bool positions) const;

 private:
  const Device& device_;
  Stream stream_;
  DeviceBatch keys_;
  size_t tiles_;
  ScratchPool::Block<uint8_t> bitmap_;
  // The hits in each tile, and one extra entry, in which the prefix sum leaves their total.
  ScratchPool::Block<uint64_t> tile_counts_;
};

}  // namespace bloomline::cuda
