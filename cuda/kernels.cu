#include "cuda/kernels.h"

#include "cuda/probes.h"
#include "cuda/sources.h"
#include "cuda/warp.h"

namespace bloomline::cuda {
namespace {

// In kernels that pass over the whole filter, each thread handles a pair of 64-bit words.
constexpr size_t kPairsPerLine = kWordsPerLine / 2;

bool holds_strings(const DeviceBatch& keys) {
  return keys.encoding == DeviceKeys::Encoding::kOffset;
}

template <class Source, class Add>
__global__ void __launch_bounds__(kBlockThreads)
    add_kernel(const Target target, const DeviceBatch keys) {
  for_each_tile(keys.size, [&](size_t i) {
    const HashedKey key = admit_key<Source>(keys, i, target);
    Add::add(target, key.hash, key.state == HashedKey::State::kRead);
  });
}

template <class Add>
void launch_add(const Queue& queue, const Target& target, const DeviceBatch& keys) {
  launch(queue, Grid::kInOrder, keys.size,
         holds_strings(keys) ? add_kernel<StringSource, Add> : add_kernel<NumberSource, Add>,
         target, keys);
}

__global__ void __launch_bounds__(kBlockThreads)
    line_hash_kernel(const Target target, const DeviceBatch keys, unsigned nth,
                     uint64_t* line_hashes) {
  for_each_tile(keys.size, [&](size_t i) {
    if (i >= keys.size) return;
    line_hashes[i] = spec::line_hash(admit_key<NumberSource>(keys, i, target).hash, nth);
  });
}

__device__ void write_answers(const Answers& answers, size_t key_count, size_t i, bool hit) {
  if (answers.flags != nullptr && i < key_count) answers.flags[i] = hit ? 1 : 0;
  const unsigned hits = __ballot_sync(kAllLanes, hit);
  // Write single bytes, since the caller's bitmap may be unaligned and has no padding.
  if (answers.bitmap != nullptr && i % 8 == 0 && i < key_count) {
    answers.bitmap[i / 8] = static_cast<uint8_t>(hits >> lane());
  }
  if (answers.tile_counts != nullptr && lane() == 0) {
    answers.tile_counts[i / kWarpLanes] = __popc(hits);
  }
}

template <class Source, class Query>
__global__ void __launch_bounds__(kBlockThreads, Source::kLeastQueryBlocks)
    query_kernel(const Target target, const detail::Guard guard, const DeviceBatch keys,
                 const Answers answers) {
  uint64_t hit_count = 0;
  for_each_tile(keys.size, [&](size_t i) {
    const HashedKey key = read_key<Source>(keys, i, target);
    const bool is_read = key.state == HashedKey::State::kRead;
    const bool is_unreadable = key.state == HashedKey::State::kUnreadable;
    if (is_unreadable) target.notes->unread_queries = 1;
    const bool unknown = is_unreadable || (is_read && guard.could_miss(key.kind));
    const bool found = Query::contains(target, key.hash, is_read);
    write_answers(answers, keys.size, i, found || unknown);
    hit_count += found || unknown ? 1 : 0;
  });
  if (answers.total != nullptr) add_to_total(answers.total, hit_count);
}

template <class Query>
auto query_kernel_for(const DeviceBatch& keys) {
  return holds_strings(keys) ? query_kernel<StringSource, Query>
                             : query_kernel<NumberSource, Query>;
}

// Packs the elements whose bits are set into `selected`; or their positions, if `elements` is null.
template <class T>
__global__ void __launch_bounds__(kBlockThreads)
    gather_kernel(const void* elements, size_t size, const uint8_t* bitmap,
                  const uint64_t* tile_starts, void* selected) {
  for_each_tile(size, [&](size_t i) {
    const bool hit = i < size && (bitmap[i / 8] >> (i % 8) & 1) != 0;
    const unsigned earlier_hits = __ballot_sync(kAllLanes, hit) & ((1U << lane()) - 1);
    if (!hit) return;
    static_cast<T*>(selected)[tile_starts[i / kWarpLanes] + __popc(earlier_hits)] =
        elements == nullptr ? static_cast<T>(i) : static_cast<const T*>(elements)[i];
  });
}

__global__ void __launch_bounds__(kBlockThreads)
    merge_kernel(Merge merge, const Target target, const Target other, size_t pair_count) {
  auto* ours = reinterpret_cast<ulonglong2*>(target.lines);
  const auto* theirs = reinterpret_cast<const ulonglong2*>(other.lines);
  for_each_tile(pair_count, [&](size_t i) {
    if (i >= pair_count) return;
    const ulonglong2 a = ours[i];
    const ulonglong2 b = theirs[i];
    ours[i] = merge == Merge::kUnite ? ulonglong2{a.x | b.x, a.y | b.y}
                                     : ulonglong2{a.x & b.x, a.y & b.y};
    if (i != 0) return;
    target.notes->lost_keys |= other.notes->lost_keys;
    for (unsigned kind = 0; kind < detail::kKindCount; ++kind) {
      target.notes->added[kind] |= other.notes->added[kind];
    }
  });
}

__global__ void __launch_bounds__(kBlockThreads)
    count_bits_kernel(const Line* lines, size_t pair_count, uint64_t* total) {
  uint64_t bits = 0;
  for_each_tile(pair_count, [&](size_t i) {
    if (i >= pair_count) return;
    const ulonglong2 words = __ldg(reinterpret_cast<const ulonglong2*>(lines) + i);
    bits += __popcll(words.x) + __popcll(words.y);
  });
  add_to_total(total, bits);
}

}  // namespace

void require_kernels() {
  cudaFuncAttributes attributes{};
  require(cudaFuncGetAttributes(&attributes, count_bits_kernel), "use the GPU");
}

void launch_plain_add(const Queue& queue, const Target& target, const DeviceBatch& keys) {
  launch_add<PlainAdd>(queue, target, keys);
}

void launch_cooperative_add(const Queue& queue, const Target& target, const DeviceBatch& keys) {
  launch_add<CooperativeAdd>(queue, target, keys);
}

void launch_line_hashes(const Queue& queue, const Target& target, const DeviceBatch& keys,
                        unsigned nth, uint64_t* line_hashes) {
  launch(queue, Grid::kResident, keys.size, line_hash_kernel, target, keys, nth, line_hashes);
}

void launch_query(const Queue& queue, QueryKernel kernel, const Target& target,
                  const detail::Guard& guard, const DeviceBatch& keys, const Answers& answers) {
  const auto chosen = kernel == QueryKernel::kPlain ? query_kernel_for<PlainQuery>(keys)
                      : kernel == QueryKernel::kTwoLanes
                          ? query_kernel_for<CooperativeQuery<2>>(keys)
                          : query_kernel_for<CooperativeQuery<4>>(keys);
  launch(queue, Grid::kResident, keys.size, chosen, target, guard, keys, answers);
}

void launch_gather(const Queue& queue, const DeviceBatch& keys, bool positions,
                   const uint8_t* bitmap, const uint64_t* tile_starts, void* selected) {
  const auto kernel = positions || keys.element_bytes == 8 ? gather_kernel<uint64_t>
                      : keys.element_bytes == 4            ? gather_kernel<uint32_t>
                      : keys.element_bytes == 2            ? gather_kernel<uint16_t>
                                                           : gather_kernel<uint8_t>;
  launch(queue, Grid::kResident, keys.size, kernel, positions ? nullptr : keys.elements, keys.size,
         bitmap, tile_starts, selected);
}

void launch_merge(const Queue& queue, Merge merge, const Target& target, const Target& other) {
  const size_t pairs = kPairsPerLine * target.shape.line_count;
  launch(queue, Grid::kResident, pairs, merge_kernel, merge, target, other, pairs);
}

void launch_count_bits(const Queue& queue, const Target& target, uint64_t* total) {
  const size_t pairs = kPairsPerLine * target.shape.line_count;
  launch(queue, Grid::kResident, pairs, count_bits_kernel, target.lines, pairs, total);
}

}  // namespace bloomline::cuda
