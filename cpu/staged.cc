#include "cpu/staged.h"

#include <algorithm>
#include <array>
#include <bit>
#include <span>

#include "cpu/kernels.h"

namespace bloomline::cpu {
namespace {

// The keys that go through all stages together. They share the fixed cost of starting each stage,
// and take 64 KiB of stack.
constexpr size_t kStageKeys = 4096;

using Bitmap = std::array<uint64_t, kStageKeys / kChunk>;

// Probes one cache line for each key, hashed with `seed`, and sets the key's bit in `passed` if the
// line has all its bits.
void probe_one_line(const Job& job, const Keys& keys, uint64_t seed, unsigned lookahead,
                    Bitmap& passed) {
  const Job stage{Operation::kContains,
                  job.lines,
                  {seed, job.shape.line_count},
                  &keys,
                  {Answers::Form::kBitmap, reinterpret_cast<uint8_t*>(passed.data())}};
  kernels().probe_keys(stage, {0, keys.size()}, lookahead);
}

// `alive` has `count` bits set, and bit n of `passed` is the result for the nth of them. Clears
// those that failed. They are few, since an absent key seldom gets past its first cache line.
void clear_failed(const Bitmap& passed, size_t count, Bitmap& alive) {
  size_t word = 0;
  uint64_t bits = alive[0];  // Those of this word that are not counted yet.
  size_t counted = 0;
  for (size_t first = 0; first < count; first += kChunk) {
    for (uint64_t failed = ~passed[first / kChunk]; failed != 0; failed &= failed - 1) {
      const size_t rank = first + std::countr_zero(failed);
      if (rank >= count) return;
      for (; counted + std::popcount(bits) <= rank; bits = alive[++word]) {
        counted += std::popcount(bits);
      }
      for (; counted < rank; ++counted) bits &= bits - 1;
      alive[word] ^= bits & (0 - bits);
    }
  }
}

// Clears the bits in `alive` of the keys whose cache line number `nth` lacks their bits. `values`
// are the keys' hashes, or the keys themselves if they are 64-bit integers.
void test_later_line(const Job& job, std::span<const uint64_t> values, unsigned nth,
                     unsigned lookahead, Bitmap& alive) {
  alignas(64) std::array<uint64_t, kStageKeys> room;
  const std::span survivors(room.data(), kernels().select(values, alive.data(), room.data()));
  if (integers_of_64_bits(*job.keys) != nullptr)
    kernels().hash(survivors, 0, job.shape.seed, survivors);
  // The hash for cache line n equals that of an integer key, the key's hash, under seed n - 1.
  static_assert(spec::line_hash(7, 2) == spec::mix(7 + spec::seed_offset(1)));
  Bitmap passed{};
  probe_one_line(job, survivors, nth - 1, lookahead, passed);
  clear_failed(passed, survivors.size(), alive);
}

}  // namespace

double sample_hit_rate(const Job& job) {
  constexpr size_t kRuns = 4;
  constexpr size_t kLeastKeys = 64 * kRuns * kChunk;  // So that the sample costs next to nothing.
  if (job.operation != Operation::kContains || job.shape.lines_per_key == 1 ||
      job.keys->size() < kLeastKeys) {
    return 1;
  }
  Job count_only = job;
  count_only.answers = {};
  size_t hits = 0;
  for (size_t run = 0; run < kRuns; ++run) {
    const size_t first = run * (job.keys->size() / kRuns);
    hits += kernels().probe_keys(count_only, {first, first + kChunk}, 1);
  }
  return static_cast<double>(hits) / (kRuns * kChunk);
}

size_t probe_in_stages(const Job& job, Range keys, unsigned lookahead) {
  const Kernels& simd = kernels();
  const uint64_t* integers = integers_of_64_bits(*job.keys);
  alignas(64) std::array<uint64_t, kStageKeys> hashes;
  size_t yes = 0;
  for (size_t first = keys.begin; first < keys.end; first += kStageKeys) {
    const size_t count = std::min(kStageKeys, keys.end - first);
    // The probing loop hashes integers while it waits for memory, so they need no pass here.
    if (integers == nullptr) simd.hash(*job.keys, first, job.shape.seed, {hashes.data(), count});
    const std::span values(integers != nullptr ? integers + first : hashes.data(), count);
    Bitmap alive{};
    probe_one_line(job, integers != nullptr ? values : Keys::hashed(values, 0, KeyKind::kNone),
                   job.shape.seed, lookahead, alive);
    for (size_t i = 0; i < count; i += kChunk) {
      alive[i / kChunk] &= job.keys->valid_bits(first + i, std::min(kChunk, count - i));
    }
    for (unsigned nth = 1; nth < job.shape.lines_per_key; ++nth) {
      test_later_line(job, values, nth, lookahead, alive);
    }
    yes += simd.store_bitmap(job.answers, {first, first + count}, alive.data());
  }
  return yes;
}

}  // namespace bloomline::cpu
