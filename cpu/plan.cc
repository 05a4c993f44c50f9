#include "cpu/plan.h"

#include <algorithm>
#include <array>
#include <bit>
#include <variant>
#include <vector>

#include "bloomline/memory.h"
#include "bloomline/parallel.h"
#include "bloomline/sizing.h"
#include "cpu/buckets.h"
#include "cpu/kernels.h"
#include "cpu/strategies.h"

namespace bloomline::cpu {
namespace {

constexpr size_t kMiB = size_t{1} << 20;

// Rough costs in nanoseconds. Only their ratios choose the strategy; their sizes choose the number
// of threads, and are those of a fast processor so that no thread is started in vain.
constexpr double kHashNumber = 0.2;
constexpr double kHashFloat = 0.6;
constexpr double kHashString = 3;
constexpr double kProbeLevel2 = 0.4;
constexpr double kProbeLevel3 = 0.8;
constexpr double kProbeMemory = 3;
constexpr double kSelect = 0.15;
constexpr double kScatter = 0.55;
constexpr double kStage = 0.1;  // To refill the pipeline, and to pick out the keys that passed.
constexpr double kGather = 0.45;
constexpr double kStreamLine = 1.5;  // To read one cache line in a sequential pass.
// To clear one cache line of a copy, and to unite it with the filter.
constexpr double kCopyLine = 3;
constexpr double kFreshLine = 3;  // For the system to provide one cache line of scratch memory.

constexpr unsigned kMostDividedThreads = 4;

double hash_cost(const Keys& keys) {
  return std::visit(
      []<class Data>(const Data& /*data*/) {
        using Element = Pointee<Data>;
        if constexpr (std::is_floating_point_v<Element>) return kHashFloat;
        return Number<Element> || Times<Data> || std::is_same_v<Data, Hashes> ? kHashNumber
                                                                              : kHashString;
      },
      keys.data());
}

// The time that each strategy would take over a job.
class Costs {
 public:
  Costs(const Job& job, const Caches& caches)
      : job_(job),
        caches_(caches),
        filter_bytes_(static_cast<double>(size_in_bytes(job.shape))),
        hashing_(static_cast<double>(job.keys->size()) * hash_cost(*job.keys)),
        probes_(static_cast<double>(job.keys->size() * job.shape.lines_per_key)) {}

  // The time on one thread, if the keys spread over `bytes` of the filter.
  [[nodiscard]] double direct(double bytes) const { return hashing_ + probes_ * probe(bytes); }

  // The time on one thread, if this share of the keys is present.
  [[nodiscard]] double staged(double hit_rate) const {
    const unsigned lines = job_.shape.lines_per_key;
    return hashing_ +
           probes_ / lines * (1 + hit_rate * (lines - 1)) * (kStage + probe(filter_bytes_));
  }

  // Only the probing is shared out, so each further thread gains less.
  [[nodiscard]] double divided(unsigned threads) const {
    return hashing_ + probes_ * (kSelect + probe(filter_bytes_) / threads);
  }

  // The copies share the L3 cache. Counting each at half its size matches the times measured.
  [[nodiscard]] double copied(unsigned threads) const {
    const double each_probe = probe(filter_bytes_, filter_bytes_ * (threads + 1) / 2);
    return (hashing_ + probes_ * each_probe) / threads + job_.shape.line_count * kCopyLine;
  }

  [[nodiscard]] double partitioned(const Plan& plan) const {
    const double sorting = kScatter + (job_.operation == Operation::kAdd ? 0 : kGather);
    const auto slice_bytes = static_cast<double>(sizeof(Line) << plan.slice_shift);
    const double each_probe = sorting + std::max(kProbeLevel3, probe(slice_bytes));

    // With at least one entry for each cache line, a round reads the whole filter in order. With
    // fewer, each entry misses the cache.
    const size_t rounds = divide_up(job_.keys->size(), plan.threads * plan.block_keys);
    const auto lines = static_cast<double>(rounds * job_.shape.line_count);
    const double loading =
        miss_share(filter_bytes_, caches_.level3_bytes) *
        (probes_ >= lines ? lines * kStreamLine : probes_ * (kProbeMemory - kProbeLevel3));

    const double scratch_lines = static_cast<double>(scratch_bytes(job_, plan)) / sizeof(Line);
    return (hashing_ + probes_ * each_probe + loading + scratch_lines * kFreshLine) / plan.threads;
  }

 private:
  // The share of random probes into `bytes` of a filter that miss a cache. Half of the cache is
  // taken to hold other data.
  static double miss_share(double bytes, size_t cache_bytes) {
    return std::max(0.0, 1 - static_cast<double>(cache_bytes) / 2 / bytes);
  }

  [[nodiscard]] double probe(double bytes) const { return probe(bytes, bytes); }

  // One probe by a thread that uses `bytes` of a filter, while all threads together use
  // `all_bytes`.
  [[nodiscard]] double probe(double bytes, double all_bytes) const {
    return kProbeLevel2 + (kProbeLevel3 - kProbeLevel2) * miss_share(bytes, caches_.level2_bytes) +
           (kProbeMemory - kProbeLevel3) * miss_share(all_bytes, caches_.level3_bytes);
  }

  const Job& job_;
  Caches caches_;
  double filter_bytes_;
  double hashing_;
  double probes_;
};

// Estimates over how many bytes of the filter the batch spreads, from how often the keys of a
// sample share a cache line. Keys that repeat often hit the cache even without partitioning.
double touched_bytes(const Job& job) {
  constexpr size_t kRuns = 128;
  const size_t stride = job.keys->size() / kRuns;
  std::vector<uint32_t> lines;
  std::array<uint64_t, kChunk> hashes{};
  for (size_t run = 0; run < kRuns; ++run) {
    kernels().hash(*job.keys, run * stride, job.shape.seed, hashes);
    const uint64_t valid = job.keys->valid_bits(run * stride, kChunk);
    for (size_t i = 0; i < kChunk; ++i) {
      if ((valid >> i & 1) != 0) lines.push_back(spec::line_index(hashes[i], job.shape.line_count));
    }
  }
  std::ranges::sort(lines);
  const auto sample = static_cast<double>(lines.size());
  const auto repeats = static_cast<double>(lines.end() - std::unique(lines.begin(), lines.end()));
  return sample * sample / 2 / (repeats + 0.5) * sizeof(Line);
}

// The most scratch memory that a batch takes.
size_t scratch_limit(const Shape& shape) {
  return std::max<size_t>(size_in_bytes(shape), 64 * kMiB);
}

// Prefetching costs two instructions for each cache line, and the further ahead it runs, the more
// of the L1 cache it takes. So a filter that fits the L2 cache gets little or none. Any larger one
// gets the most, since the L3 cache is shared and often misses.
unsigned choose_lookahead(const Job& job, const Caches& caches) {
  // Queries overlap their misses better than adds do, since no store holds them up.
  const size_t near_bytes = caches.level2_bytes / (job.operation == Operation::kContains ? 1 : 2);
  const size_t bytes = size_in_bytes(job.shape);
  if (bytes <= near_bytes) return 0;
  if (bytes <= size_t{2} * caches.level2_bytes) return 1;
  // The same number of cache lines ahead for any shape.
  return divide_up(kMaxLookahead, job.shape.lines_per_key);
}

Plan partitioned_plan(const Job& job, unsigned threads) {
  // Smaller slices than this would fit the cache no better, and make more buckets to write.
  constexpr unsigned kLeastSliceShift = 12;

  Plan plan{.strategy = Strategy::kPartitioned, .threads = threads, .lookahead = kMaxLookahead};
  const auto fewest_bits = std::bit_width((job.shape.line_count - 1) / Buckets::kMaxSlices);
  const auto small_slices = std::bit_width(job.shape.line_count / (8 * threads));
  plan.slice_shift =
      std::max<unsigned>(fewest_bits, std::min<unsigned>(small_slices, kLeastSliceShift));

  // The largest rounds that fit, all of one size, so that the last is not a wasteful sliver.
  const size_t size = job.keys->size();
  const size_t limit = scratch_limit(job.shape);
  plan.block_keys = 0;
  while (plan.threads > 1 && scratch_bytes(job, plan) > limit / 2) --plan.threads;
  const size_t entry_bytes = sizeof(uint64_t) * job.shape.lines_per_key;
  for (size_t rounds = std::max<size_t>(1, size * entry_bytes / limit);; ++rounds) {
    plan.block_keys = divide_up(size, rounds * plan.threads * kChunk) * kChunk;
    if (scratch_bytes(job, plan) <= limit) return plan;
  }
}

}  // namespace

size_t scratch_bytes(const Job& job, const Plan& plan) {
  if (plan.strategy == Strategy::kCopied) {
    return Memory::footprint((plan.threads - 1) * size_in_bytes(job.shape));
  }
  if (plan.strategy != Strategy::kPartitioned) return 0;
  return Memory::footprint(plan.threads * BucketSizes(job, plan).bytes());
}

Plan choose_plan(const Job& job, unsigned thread_limit, const Caches& caches, double hit_rate) {
  Plan best{.lookahead = choose_lookahead(job, caches)};
  // Below this, neither a thread nor a partition can pay for setting it up.
  constexpr size_t kSmallBatch = size_t{1} << 14;
  if (job.keys->size() < kSmallBatch) return best;

  const Costs costs(job, caches);
  const auto filter_bytes = static_cast<double>(size_in_bytes(job.shape));
  const double direct = costs.direct(filter_bytes);
  const unsigned threads = threads_for(direct, thread_limit);
  if (job.operation == Operation::kContains) best.threads = threads;
  double best_cost = direct / best.threads;

  // The hit rate is only an estimate, so stages must gain clearly.
  if (job.operation == Operation::kContains && costs.staged(hit_rate) < 0.9 * direct) {
    best = {.strategy = Strategy::kStaged, .threads = threads, .lookahead = kMaxLookahead};
    best_cost = costs.staged(hit_rate) / threads;
  }

  // With kDivided every thread hashes all the keys, which wastes cores. So it must gain clearly.
  const unsigned dividing = std::min(threads, kMostDividedThreads);
  if (job.operation == Operation::kAdd && costs.divided(dividing) < 0.9 * best_cost) {
    best = {.strategy = Strategy::kDivided, .threads = dividing, .lookahead = best.lookahead};
    best_cost = costs.divided(dividing);
  }

  for (unsigned count = 2; job.operation == Operation::kAdd && count <= threads; ++count) {
    const Plan copied{.strategy = Strategy::kCopied, .threads = count, .lookahead = best.lookahead};
    if (scratch_bytes(job, copied) > scratch_limit(job.shape)) break;
    if (costs.copied(count) >= std::min(best_cost, 0.8 * direct)) continue;
    best = copied;
    best_cost = costs.copied(count);
  }

  // Partitioning takes up to three sets of threads, and scratch memory.
  constexpr double kLeastToPartition = 2e6;
  if (direct < kLeastToPartition) return best;
  const Plan partitioned = partitioned_plan(job, threads);
  const double cost = costs.partitioned(partitioned);
  if (cost >= best_cost) return best;
  if (size_in_bytes(job.shape) <= caches.level3_bytes / 2) return partitioned;

  // Keys that repeat often hit the cache, which speeds up every strategy but partitioning.
  const double touched = touched_bytes(job);
  if (touched < filter_bytes / 2) best_cost *= costs.direct(touched) / direct;
  if (cost < best_cost) return partitioned;
  // Keys that touch so little of the filter may all fall to one thread of kDivided.
  const bool crowded = touched <= caches.level3_bytes / 2.0;
  return crowded && best.strategy == Strategy::kDivided ? Plan{.lookahead = best.lookahead} : best;
}

}  // namespace bloomline::cpu
