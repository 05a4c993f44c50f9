// The kernels, as host code launches them. Every function puts its work on a stream and returns.
#pragma once

#include <cstddef>
#include <cstdint>

#include "bloomline/cuda.h"

namespace bloomline::cuda {

/// A warp handles this many keys at a time. Such a group is a *tile*; its answers fill 32 bits.
inline constexpr unsigned kWarpLanes = 32;

using DeviceBatch = DeviceKeys::Layout;

/// The stream to launch kernels on, and the size of its device.
struct Queue {
  Stream stream;
  unsigned multiprocessors;
};

/// A filter's device memory.
struct Target {
  Line* lines;
  Shape shape;
  detail::Notes* notes;
};

/// Where a query's answers go: to each of these that is not null.
struct Answers {
  uint8_t* flags = nullptr;
  uint8_t* bitmap = nullptr;        // A bit for each key, in as few bytes as hold them.
  uint64_t* tile_counts = nullptr;  // The number of hits in each tile.
  uint64_t* total = nullptr;        // The number of hits is added to it.
};

enum class Merge { kUnite, kIntersect };

/// Throws `DeviceError` unless the current device can run the kernels.
void require_kernels();

void launch_plain_add(const Queue& queue, const Target& target, const DeviceBatch& keys);
void launch_cooperative_add(const Queue& queue, const Target& target, const DeviceBatch& keys);

/// Writes `spec::line_hash` number `nth` of each key. The keys must be numbers or hashes, none
/// null.
void launch_line_hashes(const Queue& queue, const Target& target, const DeviceBatch& keys,
                        unsigned nth, uint64_t* line_hashes);

void launch_query(const Queue& queue, QueryKernel kernel, const Target& target,
                  const detail::Guard& guard, const DeviceBatch& keys, const Answers& answers);

/// For each set bit of `bitmap`, writes its position to `selected`, or its key if `positions` is
/// false. `tile_starts[t]` is the index in `selected` of the first hit of tile t.
void launch_gather(const Queue& queue, const DeviceBatch& keys, bool positions,
                   const uint8_t* bitmap, const uint64_t* tile_starts, void* selected);

void launch_merge(const Queue& queue, Merge merge, const Target& target, const Target& other);

/// Adds the number of set bits to `total`.
void launch_count_bits(const Queue& queue, const Target& target, uint64_t* total);

}  // namespace bloomline::cuda
