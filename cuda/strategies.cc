#include "cuda/strategies.h"

#include <algorithm>

#include "bloomline/parallel.h"
#include "cuda/algorithms.h"

namespace bloomline::cuda {
namespace {

// A large batch is partitioned in rounds. A round takes 16 bytes of scratch memory for each key,
// and brings each of the filter's lines into L2 once. These two limits keep the scratch memory
// within twice the filter's size, and within 4 GiB.
constexpr size_t kRoundKeysPerLine = 8;
constexpr size_t kMostRoundKeys = size_t{1} << 28;

bool can_partition(const DeviceBatch& keys) {
  return keys.validity == nullptr && keys.encoding != DeviceKeys::Encoding::kOffset;
}

size_t full_round_keys(const Shape& shape) {
  return std::min(kRoundKeysPerLine * shape.line_count, kMostRoundKeys);
}

DeviceBatch part_of(DeviceBatch keys, size_t first, size_t count) {
  keys.elements = static_cast<const std::byte*>(keys.elements) + first * keys.element_bytes;
  keys.size = count;
  return keys;
}

// A line's index rises with its hash, so sorting by the hash's top byte groups the keys into 256
// slices of the filter. If keys have several lines, there is one pass for each: it sorts the hashes
// for that line, and adds them as if they were keys with one line.
void add_partitioned(const Device& device, Stream stream, const Target& target,
                     const DeviceBatch& keys) {
  const size_t round_keys = std::min(keys.size, full_round_keys(target.shape));
  const auto arrays = device.scratch->take<uint64_t>(2 * round_keys, stream);
  Target one_line_each = target;
  one_line_each.shape.lines_per_key = 1;

  for (size_t first = 0; first < keys.size; first += round_keys) {
    const DeviceBatch round = part_of(keys, first, std::min(round_keys, keys.size - first));
    for (unsigned nth = 0; nth < target.shape.lines_per_key; ++nth) {
      launch_line_hashes(device.queue(stream), target, round, nth, arrays.get());
      const uint64_t* sorted = sort_by_top_byte(arrays.get(), arrays.get() + round_keys, round.size,
                                                *device.scratch, stream);
      launch_cooperative_add(
          device.queue(stream), one_line_each,
          {.elements = sorted, .size = round.size, .encoding = DeviceKeys::Encoding::kHash});
    }
  }
}

}  // namespace

// Sorting a key moves about as many bytes as fetching its cache line does. So partitioning pays
// only if most fetches would miss L2, and a round has several keys for each line.
size_t keys_worth_partitioning(const DeviceInfo& info, const Shape& shape, size_t key_count) {
  const size_t least_keys = 2 * size_t{shape.line_count};
  const size_t round_keys = full_round_keys(shape);
  if (size_in_bytes(shape) <= 4 * info.l2_bytes || round_keys < least_keys) return 0;
  const size_t last_round_keys = key_count % round_keys;
  return last_round_keys >= least_keys ? key_count : key_count - last_round_keys;
}

void run_add(const Device& device, Stream stream, AddKernel kernel, const Target& target,
             const DeviceBatch& keys) {
  if (kernel == AddKernel::kPlain) return launch_plain_add(device.queue(stream), target, keys);
  const size_t partitioned = kernel == AddKernel::kCooperative || !can_partition(keys) ? 0
                             : kernel == AddKernel::kPartitioned
                                 ? keys.size
                                 : keys_worth_partitioning(device.info, target.shape, keys.size);
  DeviceBatch rest = keys;
  if (partitioned > 0) {
    try {
      add_partitioned(device, stream, target, part_of(keys, 0, partitioned));
      rest = part_of(keys, partitioned, keys.size - partitioned);
    } catch (const MemoryError&) {
      // The kernel below needs no scratch memory, and adding a key twice is harmless.
    }
  }
  launch_cooperative_add(device.queue(stream), target, rest);
}

Total::Total(const Device& device, Stream stream)
    : stream_(stream), value_(device.scratch->take<uint64_t>(1, stream)) {
  set_to_zero(get(), sizeof(uint64_t), stream);
}

uint64_t count_bits(const Device& device, Stream stream, const Target& target) {
  const Total bits(device, stream);
  launch_count_bits(device.queue(stream), target, bits.get());
  return bits.fetch();
}

void BackgroundCount::start(const Device& device, Stream stream, const Target& target) {
  const Total bits(device, stream);
  launch_count_bits(device.queue(stream), target, bits.get());
  copy(bits_.get(), bits.get(), sizeof(uint64_t), stream);
  record(done_, stream);
}

std::optional<uint64_t> BackgroundCount::result() const {
  if (!has_happened(done_)) return std::nullopt;
  return *static_cast<const uint64_t*>(bits_.get());
}

Compaction::Compaction(const Device& device, Stream stream, const DeviceBatch& keys)
    : device_(device),
      stream_(stream),
      keys_(keys),
      tiles_(divide_up(keys.size, kWarpLanes)),
      bitmap_(device.scratch->take<uint8_t>(keys.size / 8 + 1, stream)),
      tile_counts_(device.scratch->take<uint64_t>(tiles_ + 1, stream)) {
  set_to_zero(tile_counts_.get() + tiles_, sizeof(uint64_t), stream);
}

DeviceBuffer Compaction::gather(bool positions) const {
  exclusive_sum(tile_counts_.get(), tiles_ + 1, *device_.scratch, stream_);
  DeviceBuffer selected(fetch(tile_counts_.get() + tiles_, stream_),
                        positions ? sizeof(uint64_t) : keys_.element_bytes, device_.info.ordinal);
  launch_gather(device_.queue(stream_), keys_, positions, bitmap_.get(), tile_counts_.get(),
                selected.get());
  finish(stream_);
  return selected;
}

}  // namespace bloomline::cuda
