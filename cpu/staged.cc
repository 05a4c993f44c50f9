#include "cpu/staged.h"

#include <algorithm>
#include <array>
#include <bit>
#include <span>

#include "cpu/kernels.h"

namespace bloomline::cpu {
namespace {

// Each stage fills and drains the pipeline, which more keys spread thinner. These take 32 KiB of
// stack.
constexpr size_t kStageKeys = 2048;

using Bitmap = std::array<uint64_t, kStageKeys / kChunk>;

// Sets a bit for each key whose one line, under this seed, has all its bits. Returns their number.
size_t probe_one_line(const Job& job, const Keys& keys, uint64_t seed, unsigned lookahead,
                      Bitmap& passed) {
  const Job stage{Operation::kContains,
                  job.lines,
                  {seed, job.shape.line_count},
                  &keys,
                  {Answers::Form::kBitmap, reinterpret_cast<uint8_t*>(passed.data())}};
  return kernels().probe_keys(stage, {0, keys.size()}, lookahead);
}

// Clears the bits in `alive` of the keys that fail their line number `nth`.
void sift(const Job& job, std::span<const uint64_t> hashes, unsigned nth, unsigned lookahead,
          std::span<uint64_t> alive) {
  alignas(64) std::array<uint64_t, kStageKeys> survivors;
  size_t count = 0;
  for (size_t word = 0; word < alive.size(); ++word) {
    for (uint64_t left = alive[word]; left != 0; left &= left - 1) {
      survivors[count++] = hashes[word * kChunk + std::countr_zero(left)];
    }
  }
  // The hash behind line number n is that of the key's hash, taken as an integer, under seed n - 1.
  static_assert(spec::line_hash(7, 2) == spec::mix(7 + spec::seed_offset(1)));
  Bitmap passed{};
  if (probe_one_line(job, std::span(survivors).first(count), nth - 1, lookahead, passed) == count) {
    return;  // As is usual, since few absent keys pass the first line.
  }
  size_t survivor = 0;
  for (uint64_t& word : alive) {
    for (uint64_t left = word; left != 0; left &= left - 1, ++survivor) {
      if ((passed[survivor / kChunk] >> survivor % kChunk & 1) == 0) word ^= left & (0 - left);
    }
  }
}

}  // namespace

double sample_hit_rate(const Job& job) {
  constexpr size_t kRuns = 4;
  constexpr size_t kLeastKeys = 64 * kRuns * kChunk;  // So that the sample costs next to nothing.
  if (job.operation != Operation::kContains || job.shape.lines_per_key == 1 ||
      job.shape.line_count <= kMostCachedLines || job.keys->size() < kLeastKeys) {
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
  alignas(64) std::array<uint64_t, kStageKeys> room;
  size_t yes = 0;
  for (size_t first = keys.begin; first < keys.end; first += kStageKeys) {
    const std::span hashes = std::span(room).first(std::min(kStageKeys, keys.end - first));
    simd.hash(*job.keys, first, job.shape.seed, hashes);
    Bitmap bitmap{};
    const std::span alive = std::span(bitmap).first(divide_up(hashes.size(), kChunk));
    probe_one_line(job, Keys::hashed(hashes, 0, KeyKind::kNone), 0, lookahead, bitmap);
    for (size_t i = 0; i < hashes.size(); i += kChunk) {
      alive[i / kChunk] &= job.keys->valid_bits(first + i, std::min(kChunk, hashes.size() - i));
    }
    for (unsigned nth = 1; nth < job.shape.lines_per_key; ++nth) {
      sift(job, hashes, nth, lookahead, alive);
    }
    yes += simd.store_bitmap(job.answers, {first, first + hashes.size()}, alive.data());
  }
  return yes;
}

}  // namespace bloomline::cpu
