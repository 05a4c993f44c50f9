#include "exact/dense.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "exact/entry_reader.h"
#include "exact/tuning.h"

namespace bloomline::exact {
namespace {

constexpr double kNanosecondsPerKey = 0.7;

// Calls `take(run, words, reader)` for the runs of a block, until that returns false.
template <class Take>
bool for_each_run(const Input& input, Range rows, const Take& take) {
  WordReader reader;
  return Selection(input).for_each_run(
      rows, [&](const Run& run) { return take(run, reader.read(run, 0), reader); });
}

// The least and the greatest key. Returns nothing if some key is not of `Form::kSigned`, or if the
// two are `most_width` or more apart.
std::optional<Bounds> find_bounds(const Input& keys, uint64_t most_width, Crew& crew) {
  const Blocks blocks({0, keys.size()});
  const Probes& simd = probes();
  std::mutex mutex;
  Bounds all;
  std::atomic<bool> is_dense = true;
  const auto read_block = [&](Range rows) {
    Bounds bounds;
    const bool is_narrow =
        for_each_run(keys, rows, [&](const Run& run, const uint64_t* words, const WordReader&) {
          if (words == nullptr) return false;
          bounds.cover(simd.bounds({words, run.rows.count}));
          return bounds.width() < most_width;
        });
    const std::lock_guard lock(mutex);
    all.cover(bounds);
    if (!is_narrow || all.width() >= most_width) is_dense = false;
  };
  // A few rows at each end rule out most inputs, sorted ones too, before any thread is started.
  const size_t few = std::min<size_t>(keys.size(), 16);
  read_block({0, few});
  read_block({keys.size() - few, keys.size()});
  if (!is_dense) return std::nullopt;
  crew.run(blocks.size(), crew.threads_for(0.3 * keys.size()), [&](size_t block, unsigned) {
    if (is_dense) read_block(blocks[block]);
  });
  return is_dense && !all.is_empty() ? std::optional(all) : std::nullopt;
}

// Starts to load the bits of some keys, if the bitmap is too large for the nearest caches.
void prefetch_bits(const Bitmap& bitmap, std::span<const uint64_t> words, uint64_t least) {
  if (bitmap.bytes().size() <= level2_bytes()) return;
  const uint8_t* const bytes = bitmap.bytes().data();
  const uint64_t last = bitmap.size() - 1;
  for (const uint64_t word : words) __builtin_prefetch(bytes + std::min(word - least, last) / 8);
}

// Returns a bitmap in which bit i tells whether `least + i` is a key. Its last bit stays clear, and
// answers all queries that are out of range.
Bitmap map_keys(const Input& keys, uint64_t least, size_t size, Crew& crew) {
  // Each thread fills a bitmap of its own. Together they take no more than a table would.
  const unsigned threads = std::clamp<size_t>(keys.size() * 128 / size, 1,
                                              crew.threads_for(kNanosecondsPerKey * keys.size()));
  std::vector<std::optional<Bitmap>> bitmaps(threads);
  const Blocks blocks({0, keys.size()});
  crew.run(blocks.size(), threads, [&](size_t block, unsigned worker) {
    if (!bitmaps[worker]) bitmaps[worker].emplace(size);
    uint64_t* const bits = bitmaps[worker]->words().data();
    for_each_run(keys, blocks[block], [&](const Run& run, const uint64_t* words, const auto&) {
      if (words == nullptr) return false;
      prefetch_bits(*bitmaps[worker], {words, run.rows.count}, least);
      for (const uint64_t word : std::span(words, run.rows.count)) {
        // The clamp matters only if another thread changes the caller's array.
        const uint64_t bit = std::min<uint64_t>(word - least, size - 2);
        bits[bit / 64] |= uint64_t{1} << bit % 64;
      }
      return true;
    });
  });
  std::erase_if(bitmaps, [](const auto& bitmap) { return !bitmap; });
  const std::span united = bitmaps[0]->words();
  for (const std::optional<Bitmap>& bitmap : std::span(bitmaps).subspan(1)) {
    std::ranges::transform(united, bitmap->words(), united.begin(), std::bit_or());
  }
  return std::move(*bitmaps[0]);
}

}  // namespace

bool find_if_dense(const Input& queries, const Input& keys, Bitmap& hits, Crew& crew) {
  if (keys.size() == 0 || layout_of(keys.type()) != Layout::kNumber) return false;
  // A hash table takes 128 bits for each key. A bitmap of that size is faster only while it fits
  // the L3 cache. A larger one must be much smaller than the table.
  const size_t cache_bits = 8 * level3_bytes() / 2;
  const size_t small_bits = std::min(8 * level2_bytes(), 8 * queries.size());
  const uint64_t most_width =
      std::max({16 * keys.size(), std::min(128 * keys.size(), cache_bits), small_bits});
  const std::optional<Bounds> bounds = find_bounds(keys, most_width, crew);
  if (!bounds) return false;

  const auto least = static_cast<uint64_t>(bounds->least);
  const uint64_t spare_bit = bounds->width() + 1;
  const Bitmap members = map_keys(keys, least, spare_bit + 1, crew);
  const Probes& simd = probes();
  const Blocks blocks({0, queries.size()});
  const unsigned threads = crew.threads_for(kNanosecondsPerKey * queries.size());
  crew.run(blocks.size(), threads, [&](size_t block, unsigned /*worker*/) {
    const Range rows = blocks[block];
    std::array<uint8_t, Values::kMost> outcomes;
    std::array<uint16_t, Values::kMost> block_rows;
    for_each_run(
        queries, rows, [&](const Run& run, const uint64_t* words, const WordReader& reader) {
          const size_t count = run.rows.count;
          const std::span all(words != nullptr ? words : reader.values().words, count);
          prefetch_bits(members, all, least);
          simd.test_bits(all, least, spare_bit, members.words().data(), outcomes.data());
          for (size_t i = 0; words == nullptr && i < count; ++i) {
            if (reader.values().forms[i] != Form::kSigned) outcomes[i] = kAbsent;
          }
          run.write_rows(block_rows.data());
          Marks{&hits, kPresent}.mark(rows.begin, block_rows.data(), {outcomes.data(), count});
          return true;
        });
  });
  return true;
}

}  // namespace bloomline::exact
