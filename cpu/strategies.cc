#include "cpu/strategies.h"

#include <algorithm>
#include <vector>

#include "bloomline/errors.h"
#include "bloomline/memory.h"
#include "cpu/buckets.h"
#include "cpu/kernels.h"
#include "cpu/parallel.h"

namespace bloomline::cpu {
namespace {

size_t run_direct(const Job& job, const Plan& plan) {
  const Kernels& simd = kernels();
  const size_t size = job.keys->size();
  if (plan.threads == 1 || job.operation != Operation::kContains) {
    return simd.probe_keys(job, {0, size}, plan.lookahead);
  }
  return sum_blocks(size, plan.block_keys, plan.threads, [&](Range block, unsigned /*worker*/) {
    return simd.probe_keys(job, block, plan.lookahead);
  });
}

size_t run_replicated(const Job& job, const Plan& plan, const Memory& scratch) {
  const Kernels& simd = kernels();
  const size_t line_count = job.shape.line_count;
  const auto lines_of = [&](unsigned worker) {
    return worker == 0 ? job.lines : &scratch.as<Line>()[(worker - 1) * line_count];
  };
  sum_blocks(job.keys->size(), plan.block_keys, plan.threads, [&](Range block, unsigned worker) {
    Job own = job;
    own.lines = lines_of(worker);
    return simd.probe_keys(own, block, plan.lookahead);
  });
  sum_pass(line_count, sizeof(Line) * plan.threads, plan.threads, [&](Range block) {
    for (unsigned worker = 1; worker < plan.threads; ++worker) {
      simd.unite({job.lines + block.begin, block.size()}, lines_of(worker) + block.begin);
    }
    return 0;
  });
  return 0;
}

// Takes an array from the front of `free`, and leaves the rest aligned to a line.
template <class T>
std::span<T> carve(std::span<Line>& free, size_t size) {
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
    part.entries = carve<uint64_t>(free, sizes.entries);
    part.next_page = carve<uint32_t>(free, sizes.pages);
    part.found = carve<uint8_t>(free, sizes.found);
    part.slices = carve<uint8_t>(free, sizes.slices);
  }
  return parts;
}

// Each round gives one block of keys to each thread. The blocks are in input order, and a slice
// reads their buckets in that order, so `add_new` answers as it would on one thread.
size_t run_partitioned(const Job& job, const Plan& plan, const Memory& scratch) {
  const Kernels& simd = kernels();
  std::vector<Buckets> parts = lay_out_buckets(job, plan, scratch.as<Line>());
  const size_t slice_count = parts[0].slice_count;
  // A run of slices, since each warms the cache for the next; several runs a thread, for balance.
  const size_t slices_per_task = divide_up(slice_count, plan.threads == 1 ? 1 : 4 * plan.threads);

  size_t yes = 0;
  const size_t round_keys = plan.block_keys * plan.threads;
  for (size_t first = 0; first < job.keys->size(); first += round_keys) {
    const size_t size = std::min(round_keys, job.keys->size() - first);
    const auto for_each_block = [&](const auto& step) {
      return sum_blocks(size, plan.block_keys, plan.threads, [&](Range block, unsigned /*worker*/) {
        return step(Range{first + block.begin, first + block.end},
                    parts[block.begin / plan.block_keys]);
      });
    };

    for_each_block([&](Range keys, Buckets& part) { return simd.scatter(job, keys, part), 0; });
    const std::span filled(parts.data(), divide_up(size, plan.block_keys));
    sum_blocks(slice_count, slices_per_task, plan.threads, [&](Range slices, unsigned /*worker*/) {
      return simd.probe_slices(job, filled, slices), 0;
    });
    if (job.operation != Operation::kAdd) {
      yes +=
          for_each_block([&](Range keys, Buckets& part) { return simd.gather(job, keys, part); });
    }
  }
  return yes;
}

}  // namespace

BucketSizes::BucketSizes(const Job& job, const Plan& plan)
    : slice_count(((job.shape.line_count - 1) >> plan.slice_shift) + 1),
      pages(Buckets::pages_for(plan.block_keys * job.shape.lines_per_key, slice_count)),
      entries(pages * Buckets::kPageEntries),
      found(job.operation == Operation::kAdd ? 0 : entries),
      slices(job.operation == Operation::kAdd ? 0 : plan.block_keys * job.shape.lines_per_key) {}

size_t BucketSizes::bytes() const {
  const size_t page_lines = divide_up(pages * sizeof(uint32_t), sizeof(Line));
  return entries * sizeof(uint64_t) + page_lines * sizeof(Line) + found + slices;
}

size_t run(const Job& job, const Plan& plan) {
  if (plan.strategy == Strategy::kDirect) return run_direct(job, plan);
  Memory scratch;
  try {
    scratch = Memory(scratch_bytes(job, plan));
  } catch (const MemoryError&) {
    return run_direct(job, {.threads = plan.threads, .lookahead = 1});
  }
  return plan.strategy == Strategy::kReplicated ? run_replicated(job, plan, scratch)
                                                : run_partitioned(job, plan, scratch);
}

}  // namespace bloomline::cpu
