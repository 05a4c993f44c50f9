// The three steps of a partitioned batch: sort the line hashes into buckets by slice, probe one
// slice at a time while it is in the cache, and read the answers back in input order.

// Highway includes this once for each target, and toggles the guard in between.
#if defined(BLOOMLINE_CPU_PARTITION_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef BLOOMLINE_CPU_PARTITION_INL_H
#undef BLOOMLINE_CPU_PARTITION_INL_H
#else
#define BLOOMLINE_CPU_PARTITION_INL_H
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <bit>
#include <span>

#include "bloomline/prefetch.h"
#include "cpu/buckets.h"
#include "cpu/probe-inl.h"
#include "cpu/specialise.h"

HWY_BEFORE_NAMESPACE();
namespace bloomline::cpu::HWY_NAMESPACE {

// The processor cannot prefetch for 256 buckets at once, so we do. More than two cache lines ahead
// in each bucket would not fit the L1 cache.
inline constexpr size_t kBucketBytesAhead = 2 * sizeof(Line);
// At a byte for each key, prefetching this far ahead covers one trip to memory.
inline constexpr size_t kSliceNumbersAhead = 512;

// Where each bucket starts, as an array of `T`.
template <class T>
std::array<T*, Buckets::kMaxSlices> bucket_starts(const Buckets& buckets) {
  std::array<T*, Buckets::kMaxSlices> starts{};
  for (size_t slice = 0; slice < buckets.slice_count; ++slice) {
    starts[slice] = reinterpret_cast<T*>(buckets.start(slice));
  }
  return starts;
}

// A group of keys that is ready to be scattered: the hash and the slice for each of a key's cache
// lines.
template <unsigned kLinesPerKey>
struct Routes {
  alignas(64) uint64_t hashes[kLinesPerKey][kGroup];
  alignas(64) uint64_t slices[kLinesPerKey][kGroup];

  HWY_INLINE void find(const Run& run, size_t first, uint32_t line_count, int slice_shift) {
    run.hash_group(first, [&](size_t key, Words key_hashes) BLOOMLINE_INLINE_LAMBDA {
#pragma GCC unroll 4
      for (unsigned nth = 0; nth < kLinesPerKey; ++nth) {
        const Words hash = line_hash(key_hashes, nth);
        const Words slice = hn::ShiftRightSame(line_index(hash, line_count), slice_shift);
        hn::Store(hash, kWords, hashes[nth] + key);
        hn::Store(slice, kWords, slices[nth] + key);
      }
    });
  }

  // Writes the slices as bytes.
  HWY_INLINE void write_slice_numbers(uint8_t* slice_numbers) const {
    const hn::Rebind<uint8_t, WordTag> bytes;
    prefetch(slice_numbers, kSliceNumbersAhead);
    for (unsigned nth = 0; nth < kLinesPerKey; ++nth, slice_numbers += kGroup) {
      for (size_t key = 0; key < kGroup; key += kLanes) {
        hn::StoreU(hn::TruncateTo(bytes, hn::Load(kWords, slices[nth] + key)), bytes,
                   slice_numbers + key);
      }
    }
  }

  // Goes key by key, so that each cache line of the filter gets its keys in input order.
  HWY_INLINE void append_to_buckets(uint8_t valid, uint64_t** ends) const {
    for_each_valid(valid, [&](size_t key) BLOOMLINE_INLINE_LAMBDA {
#pragma GCC unroll 4
      for (unsigned nth = 0; nth < kLinesPerKey; ++nth) {
        uint64_t* end = ends[slices[nth][key]]++;
        *end = hashes[nth][key];
        prefetch(end, kBucketBytesAhead);
      }
    });
  }
};

template <unsigned kLinesPerKey>
HWY_INLINE void scatter_run(Run run, const uint8_t* valid, uint32_t line_count, int slice_shift,
                            uint64_t** ends, uint8_t* slice_numbers) {
  // Hashing runs this many groups ahead, so that no store waits for it.
  constexpr size_t kLead = 7;
  std::array<Routes<kLinesPerKey>, kLead + 1> ring;
  const size_t groups = divide_up(run.count, kGroup);
  const auto find = [&](size_t group) BLOOMLINE_INLINE_LAMBDA {
    if (HWY_UNLIKELY(group >= groups)) return;
    ring[group % ring.size()].find(run, group * kGroup, line_count, slice_shift);
  };
  for (size_t group = 0; group < kLead; ++group) find(group);
  for (size_t group = 0; group < groups; ++group) {
    find(group + kLead);
    const auto& routes = ring[group % ring.size()];
    routes.append_to_buckets(valid[group], ends);
    if (slice_numbers != nullptr)
      routes.write_slice_numbers(slice_numbers + group * kGroup * kLinesPerKey);
  }
}

template <unsigned kLinesPerKey>
HWY_NOINLINE size_t scatter_keys(const Job& job, Range keys, Buckets& buckets) {
  const auto starts = bucket_starts<uint64_t>(buckets);
  auto ends = starts;
  KeyFeed feed(job, keys);
  Block block;
  for (size_t taken = 0;;) {
    // This many keys need no check for room, since they would fit even the fullest bucket.
    for (size_t slice = 0; slice < buckets.slice_count; ++slice) {
      buckets.sizes[slice] = ends[slice] - starts[slice];
    }
    const size_t fullest = std::ranges::max(std::span(buckets.sizes).first(buckets.slice_count));
    const size_t room = (buckets.capacity - fullest) / (kChunk * kLinesPerKey) * kChunk;
    const size_t goal = std::min(taken + room, keys.size());
    if (goal == taken) return taken;

    while (taken < goal) {
      const Run run = feed.next(std::min(feed.stride(), goal - taken));
      block.cover({keys.begin + taken, keys.begin + taken + run.count}, job.keys);
      scatter_run<kLinesPerKey>(
          run, block.valid, job.shape.line_count, static_cast<int>(buckets.slice_shift),
          ends.data(),
          buckets.slice_numbers.empty() ? nullptr : &buckets.slice_numbers[taken * kLinesPerKey]);
      taken += run.count;
    }
  }
}

inline size_t scatter(const Job& job, Range keys, Buckets& buckets) {
  return with_lines_per_key(job.shape, [&](auto lines_per_key) {
    return scatter_keys<decltype(lines_per_key)::value>(job, keys, buckets);
  });
}

inline size_t count_entries(std::span<const Buckets> parts, size_t slice) {
  size_t entries = 0;
  for (const Buckets& part : parts) entries += part.sizes[slice];
  return entries;
}

// Plans to prefetch all of `slice` while `entries` hashes of the slice before it are probed. That
// is twice as fast as missing the cache on each line, so it pays if most lines will be needed.
inline Preload plan_preload(const Job& job, std::span<const Buckets> parts, size_t slice,
                            size_t entries) {
  const size_t first = slice << parts[0].slice_shift;
  const size_t count = std::min(size_t{1} << parts[0].slice_shift, job.shape.line_count - first);
  if (std::min(entries, count_entries(parts, slice)) < count) return {};
  // Prefetch only three quarters of the slice. A faster pace would cost more than the misses do.
  return {job.lines + first, count, divide_up(count * kGroup * 3 / 4, entries)};
}

inline void probe_slices(const Job& job, std::span<const Buckets> parts, Range slices) {
  // A bucket is probed as a batch of hashed keys with one cache line each.
  Job bucket = job;
  bucket.shape.lines_per_key = 1;
  bucket.saw_large_float = nullptr;
  for (size_t slice = slices.begin; slice < slices.end; ++slice) {
    Preload next;
    if (slice + 1 < slices.end) {
      next = plan_preload(job, parts, slice + 1, count_entries(parts, slice));
    }
    for (const Buckets& part : parts) {
      const std::span entries(part.start(slice), part.sizes[slice]);
      const Keys hashes = Keys::hashed(entries, job.shape.seed, KeyKind::kNone);
      bucket.keys = &hashes;
      bucket.answers = {Answers::Form::kFlags, reinterpret_cast<uint8_t*>(entries.data())};
      probe_and_preload(bucket, {0, entries.size()}, kMaxLookahead, next);
    }
  }
}

template <unsigned kLinesPerKey>
HWY_NOINLINE size_t gather_keys(const Job& job, Range keys, const Buckets& buckets) {
  auto cursors = bucket_starts<const uint8_t>(buckets);
  const uint8_t* slice_numbers = buckets.slice_numbers.data();
  Block block;
  size_t yes = 0;
  size_t turn = 0;
  for (size_t first = keys.begin; first < keys.end; first = block.keys.end) {
    block.cover({first, std::min(first + Block::kMostKeys, keys.end)}, job.keys);
    // Prefetch for a few buckets, in rotation. Each bucket then gets its turn before it needs its
    // next cache line.
    for (size_t i = 0; i < 2 * kLinesPerKey * Block::kMostKeys / sizeof(Line); ++i) {
      turn = turn + 1 < buckets.slice_count ? turn + 1 : 0;
      prefetch(cursors[turn], kBucketBytesAhead);
    }
    const size_t groups = divide_up(block.keys.size(), kGroup);
    for (size_t group = 0; group < groups; ++group, slice_numbers += kGroup * kLinesPerKey) {
      prefetch(slice_numbers, kSliceNumbersAhead);
      // Volatile, or the compiler packs eight bytes into a word, which is slower than storing each.
      volatile uint8_t* found = block.found + group * kGroup;
      for_each_valid(block.valid[group], [&](size_t key) BLOOMLINE_INLINE_LAMBDA {
        uint8_t yes_lines = 0;
#pragma GCC unroll 4
        for (unsigned nth = 0; nth < kLinesPerKey; ++nth) {
          yes_lines += *cursors[slice_numbers[nth * kGroup + key]]++;
        }
        found[key] = yes_lines;
      });
    }
    // A key was in the filter if none of its cache lines calls it new, or if all call it present.
    yes += deliver(job, block, job.operation == Operation::kAddNew ? 0 : kLinesPerKey);
  }
  return yes;
}

inline size_t gather(const Job& job, Range keys, const Buckets& buckets) {
  return with_lines_per_key(job.shape, [&](auto lines_per_key) {
    return gather_keys<decltype(lines_per_key)::value>(job, keys, buckets);
  });
}

}  // namespace bloomline::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
