#include "cpu/strategies.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <optional>
#include <vector>

#include "bloomline/errors.h"
#include "bloomline/parallel.h"
#include "bloomline/scratch.h"
#include "cpu/buckets.h"
#include "cpu/kernels.h"
#include "cpu/staged.h"

namespace bloomline::cpu {
namespace {

// Does the keys from `first` on.
size_t run_direct(const Job& job, const Plan& plan, size_t first = 0) {
  const auto probe = plan.strategy == Strategy::kStaged ? probe_in_stages : kernels().probe_keys;
  const size_t size = job.keys->size();
  if (plan.threads == 1 || job.operation != Operation::kContains) {
    return probe(job, {first, size}, plan.lookahead);
  }
  return sum_blocks(size - first, plan.block_keys, plan.threads, [&](Range block) {
    return probe(job, {first + block.begin, first + block.end}, plan.lookahead);
  });
}

// The plan to fall back on, if scratch memory is refused or the keys are too uneven.
Plan direct_instead(const Plan& plan) {
  return {.threads = plan.threads, .lookahead = plan.lookahead};
}

size_t run_divided(const Job& job, const Plan& plan) {
  const Kernels& simd = kernels();
  const size_t lines = job.shape.line_count;
  return sum_blocks(lines, divide_up(lines, plan.threads), plan.threads, [&](Range share) {
    simd.add_to_line_range(job, share, plan.lookahead);
    return 0;
  });
}

// The first thread to start adds to the filter itself, and each other to a copy in `scratch`.
size_t run_copied(const Job& job, const Plan& plan, const Scratch& scratch, size_t first = 0) {
  const Kernels& simd = kernels();
  const size_t size = job.keys->size();
  const size_t line_count = job.shape.line_count;
  const auto copy = [&](size_t i) { return scratch.lines().subspan(i * line_count, line_count); };
  std::atomic<size_t> started = 0;
  std::atomic<size_t> next = first;
  run_workers(plan.threads, [&] {
    Job own = job;
    if (const size_t earlier = started++; earlier > 0) {
      std::ranges::fill(copy(earlier - 1), Line{});
      own.lines = copy(earlier - 1).data();
    }
    for (size_t begin = 0; (begin = next.fetch_add(plan.block_keys)) < size;) {
      simd.probe_keys(own, {begin, std::min(begin + plan.block_keys, size)}, plan.lookahead);
    }
  });
  sum_pass(line_count, started * sizeof(Line), plan.threads, [&](Range block) {
    for (size_t i = 0; i + 1 < started; ++i) {
      simd.unite({job.lines + block.begin, block.size()}, &copy(i)[block.begin]);
    }
    return 0;
  });
  return 0;
}

// Does the keys from `first` on, after they proved too uneven to partition. Adds can then only keep
// several threads busy through copies, if those fit in the scratch memory and pay for their union.
size_t run_uneven(const Job& job, const Plan& plan, const Scratch& scratch, size_t first) {
  constexpr size_t kLeastKeysPerLine = 16;
  Plan rest = direct_instead(plan);
  const size_t line_count = job.shape.line_count;
  if (job.operation != Operation::kAdd ||
      job.keys->size() - first < kLeastKeysPerLine * line_count) {
    return run_direct(job, rest, first);
  }
  rest.threads = std::min<size_t>(rest.threads, 1 + scratch.lines().size() / line_count);
  return run_copied(job, rest, scratch, first);
}

// Takes an array from the front of `free`, and leaves the rest aligned to a cache line.
template <class T>
std::span<T> take_array(std::span<Line>& free, size_t size) {
  const std::span array(reinterpret_cast<T*>(free.data()), size);
  free = free.subspan(divide_up(array.size_bytes(), sizeof(Line)));
  return array;
}

std::vector<Buckets> lay_out_buckets(const Job& job, const Plan& plan, std::span<Line> free) {
  const BucketSizes sizes(job, plan);
  std::vector<Buckets> parts(plan.threads);
  for (Buckets& part : parts) {
    part.slice_shift = plan.slice_shift;
    part.slice_count = sizes.slice_count;
    part.capacity = sizes.capacity;
    part.entries = take_array<uint64_t>(free, sizes.entries);
    part.slice_numbers = take_array<uint8_t>(free, sizes.slice_numbers);
  }
  return parts;
}

// Each round gives one block of keys to each thread. The blocks are in input order, and a slice
// reads their buckets in that order, so `add_new` answers as it would on one thread.
size_t run_partitioned(const Job& job, const Plan& plan, const Scratch& scratch) {
  const Kernels& simd = kernels();
  const size_t size = job.keys->size();
  std::vector<Buckets> parts = lay_out_buckets(job, plan, scratch.lines());
  std::vector<Range> taken(parts.size());
  const auto for_each = [&](size_t count, const auto& step) {
    return sum_blocks(count, 1, plan.threads, [&](Range one) { return step(one.begin); });
  };

  size_t yes = 0;
  size_t block_keys = plan.block_keys;
  for (size_t first = 0; first < size;) {
    // Keys this uneven leave most buckets empty, and hit the cache even without partitioning.
    if (block_keys <= plan.block_keys / 4) return yes + run_uneven(job, plan, scratch, first);

    const size_t blocks = std::min(parts.size(), divide_up(size - first, block_keys));
    for_each(blocks, [&](size_t i) {
      const size_t begin = first + i * block_keys;
      const Range block{begin, std::min(begin + block_keys, size)};
      taken[i] = {begin, begin + simd.scatter(job, block, parts[i])};
      return 0;
    });

    // The round ends where a bucket first ran full, and later rounds are cut to fit.
    size_t used = 1;
    while (used < blocks && taken[used - 1].size() == block_keys) ++used;
    const Range last = taken[used - 1];
    if (last.size() < block_keys) block_keys = last.size() * 7 / 8 / kChunk * kChunk;
    first = last.end;

    // A thread takes a run of slices, and prefetches each while it probes the one before. So long
    // runs miss the cache less, but several runs for each thread even out the load.
    const size_t slices = parts[0].slice_count;
    const size_t run_length = divide_up(slices, plan.threads == 1 ? 1 : 4 * plan.threads);
    sum_blocks(slices, run_length, plan.threads, [&](Range run) {
      simd.probe_slices(job, std::span(parts).first(used), run);
      return 0;
    });
    if (job.operation != Operation::kAdd) {
      yes += for_each(used, [&](size_t i) { return simd.gather(job, taken[i], parts[i]); });
    }
  }
  return yes;
}

// Room for a slice's share of a block, with a margin for chance and for some repeated keys.
size_t bucket_capacity(const Job& job, const Plan& plan) {
  const double share = std::min(1.0, std::ldexp(1.0, plan.slice_shift) / job.shape.line_count);
  const double mean = share * static_cast<double>(plan.block_keys * job.shape.lines_per_key);
  const auto entries = static_cast<size_t>(1.03 * mean + 6 * std::sqrt(mean));
  // An odd number of cache lines, so that the buckets do not all start in one set of the cache.
  return (divide_up(entries + kChunk * job.shape.lines_per_key, kWordsPerLine) | 1) * kWordsPerLine;
}

}  // namespace

BucketSizes::BucketSizes(const Job& job, const Plan& plan)
    : slice_count(((job.shape.line_count - 1) >> plan.slice_shift) + 1),
      capacity(bucket_capacity(job, plan)),
      entries(slice_count * capacity),
      slice_numbers(job.operation == Operation::kAdd ? 0
                                                     : plan.block_keys * job.shape.lines_per_key) {}

size_t BucketSizes::bytes() const { return entries * sizeof(uint64_t) + slice_numbers; }

size_t run(const Job& job, const Plan& plan) {
  if (plan.strategy == Strategy::kDirect || plan.strategy == Strategy::kStaged) {
    return run_direct(job, plan);
  }
  if (plan.strategy == Strategy::kDivided) return run_divided(job, plan);
  std::optional<Scratch> scratch;
  try {
    scratch.emplace(scratch_bytes(job, plan));
  } catch (const MemoryError&) {
    return run_direct(job, direct_instead(plan));
  }
  return plan.strategy == Strategy::kCopied ? run_copied(job, plan, *scratch)
                                            : run_partitioned(job, plan, *scratch);
}

size_t plan_and_run(const Job& job, unsigned thread_limit) {
  return run(job, choose_plan(job, thread_limit, Caches::of_this_machine(), sample_hit_rate(job)));
}

}  // namespace bloomline::cpu
