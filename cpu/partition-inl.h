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

#include "cpu/buckets.h"
#include "cpu/prefetch.h"
#include "cpu/probe-inl.h"

HWY_BEFORE_NAMESPACE();
namespace bloomline::cpu::HWY_NAMESPACE {

// No processor follows 256 streams on its own. More than two lines ahead in each would not fit L1.
inline constexpr size_t kBucketBytesAhead = 2 * sizeof(Line);

// Calls `step(key)` for each key of a chunk that is not null, in order.
template <class Step>
HWY_INLINE void for_each_valid(uint64_t valid, const Step& step) {
  if (valid == ~uint64_t{0}) {
#pragma GCC unroll 8
    for (size_t key = 0; key < kChunk; ++key) step(key);
  } else {
    for (; valid != 0; valid &= valid - 1) step(std::countr_zero(valid));
  }
}

// Where each bucket starts in `array`.
template <class T>
std::array<T*, Buckets::kMaxSlices> bucket_starts(const Buckets& buckets, std::span<T> array) {
  std::array<T*, Buckets::kMaxSlices> starts{};
  for (size_t slice = 0; slice < buckets.slice_count; ++slice) {
    starts[slice] = &array[slice * buckets.capacity];
  }
  return starts;
}

// A chunk that is ready to be scattered: for each key and each of its lines, the hash and the
// slice.
template <unsigned kLinesPerKey>
struct Routes {
  alignas(64) uint64_t hashes[kLinesPerKey][kChunk];
  alignas(64) uint64_t slices[kLinesPerKey][kChunk];
  uint64_t valid = 0;

  HWY_INLINE void find(const HashChunk& chunk, uint32_t line_count, int slice_shift) {
    valid = chunk.valid;
    chunk.for_each_vector([&](size_t key, Words key_hash) HWY_ATTR {
#pragma GCC unroll 4
      for (unsigned nth = 0; nth < kLinesPerKey; ++nth) {
        const Words hash = line_hash(key_hash, nth);
        const Words slice = hn::ShiftRightSame(line_index(hash, line_count), slice_shift);
        hn::Store(hash, kWords, hashes[nth] + key);
        hn::Store(slice, kWords, slices[nth] + key);
      }
    });
  }

  HWY_INLINE void note_slices(size_t count, uint8_t* notes) const {
    const hn::Rebind<uint8_t, WordTag> bytes;
    for (unsigned nth = 0; nth < kLinesPerKey; ++nth, notes += kChunk) {
      prefetch(notes, kAnswerBytesAhead);
      for (size_t key = 0; key < count; key += kLanes) {
        hn::StoreU(hn::TruncateTo(bytes, hn::Load(kWords, slices[nth] + key)), bytes, notes + key);
      }
    }
  }

  // Key by key, so that every line meets its keys in input order, as it would unpartitioned.
  HWY_INLINE void follow(uint64_t** ends) const {
    for_each_valid(valid, [&](size_t key) {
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
HWY_NOINLINE size_t scatter_keys(const Job& job, Range keys, Buckets& buckets) {
  const auto starts = bucket_starts(buckets, buckets.entries);
  auto ends = starts;
  KeyFeed feed(job, keys);
  size_t taken = 0;
  for (;;) {
    // This many chunks need no check for room, since they would fit even the fullest bucket.
    for (size_t slice = 0; slice < buckets.slice_count; ++slice) {
      buckets.sizes[slice] = ends[slice] - starts[slice];
    }
    const size_t fullest = std::ranges::max(std::span(buckets.sizes).first(buckets.slice_count));
    const size_t chunks = std::min((buckets.capacity - fullest) / (kChunk * kLinesPerKey),
                                   divide_up(keys.size() - taken, kChunk));
    if (chunks == 0) return taken;

    std::array<Routes<kLinesPerKey>, 2> routes;  // One chunk ahead, as in `probe`.
    for (size_t i = 0; i < chunks; ++i) {
      const HashChunk chunk = feed.next();
      routes[i % 2].find(chunk, job.shape.line_count, static_cast<int>(buckets.slice_shift));
      routes[(i + 1) % 2].follow(ends.data());
      if (!buckets.slices.empty()) {
        routes[i % 2].note_slices(chunk.count, &buckets.slices[taken * kLinesPerKey]);
      }
      taken += chunk.count;
    }
    routes[(chunks + 1) % 2].follow(ends.data());
  }
}

inline size_t scatter(const Job& job, Range keys, Buckets& buckets) {
  return with_lines_per_key(job.shape, [&](auto lines_per_key) {
    return scatter_keys<decltype(lines_per_key)::value>(job, keys, buckets);
  });
}

// Gives the entries of one slice, part by part.
class BucketFeed {
 public:
  BucketFeed(std::span<const Buckets> parts, size_t slice) : parts_(parts), slice_(slice) {}

  HWY_INLINE HashChunk next() {
    while (left_.size() == 0) {
      if (parts_.empty()) return {};
      part_ = parts_.data();
      parts_ = parts_.subspan(1);
      left_ = {slice_ * part_->capacity, slice_ * part_->capacity + part_->sizes[slice_]};
    }
    const size_t first = left_.begin;
    const size_t count = std::min(kChunk, left_.size());
    left_.begin += count;
    return {&part_->entries[first], count, ~uint64_t{0} >> (kChunk - count), part_->found.data(),
            first};
  }

 private:
  std::span<const Buckets> parts_;
  size_t slice_;
  const Buckets* part_ = nullptr;
  Range left_{};
};

inline void probe_slice(const Job& job, std::span<const Buckets> parts, size_t slice) {
  const unsigned shift = parts[0].slice_shift;
  const Range lines{slice << shift, std::min<size_t>((slice + 1) << shift, job.shape.line_count)};
  size_t entries = 0;
  for (const Buckets& part : parts) entries += part.sizes[slice];

  // Reading the slice in order is twice as fast as missing on it, if most lines will be needed.
  const bool dense = entries >= lines.size();
  for (size_t i = lines.begin; dense && i < lines.end; ++i) {
    [[maybe_unused]] const volatile uint64_t word = job.lines[i].words[0];
  }
  BucketFeed feed(parts, slice);
  with_operation(job.operation, [&](auto operation) {
    return probe<decltype(operation)::value, 1>(feed, job, Answers::Form::kFlags, dense ? 1 : 2);
  });
}

template <unsigned kLinesPerKey>
HWY_NOINLINE size_t gather_keys(const Job& job, Range keys, const Buckets& buckets) {
  auto cursors = bucket_starts(buckets, buckets.found);
  ChunkBytes votes{};
  size_t yes = 0;
  for (size_t first = keys.begin; first < keys.end; first += kChunk) {
    const size_t count = std::min(kChunk, keys.end - first);
    const uint64_t valid = job.keys->valid_bits(first, count);
    const uint8_t* slices = &buckets.slices[(first - keys.begin) * kLinesPerKey];
    prefetch(slices, kAnswerBytesAhead);
    // Each bucket in turn, which comes round about as often as a bucket needs its next line.
    prefetch(cursors[first / kChunk % buckets.slice_count], kBucketBytesAhead);
    for_each_valid(valid, [&votes, &cursors, slices](size_t key) {
      uint8_t sum = 0;
#pragma GCC unroll 4
      for (unsigned nth = 0; nth < kLinesPerKey; ++nth) {
        sum += *cursors[slices[nth * kChunk + key]]++;
      }
      votes.bytes[key] = sum;
    });
    // A key is new if any of its lines says so, and present if each does.
    const uint64_t word = job.operation == Operation::kAddNew ? ~equal_bytes(votes, 0)
                                                              : equal_bytes(votes, kLinesPerKey);
    yes += deliver(job.answers, first, count, word & valid);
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
