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

// Chains a fresh page to the full one that ends at `end`, and returns where the fresh one starts.
HWY_NOINLINE inline uint32_t turn_page(Buckets& buckets, uint32_t end) {
  const uint32_t page = buckets.pages_used++;
  buckets.next_page[end / Buckets::kPageEntries - 1] = page;
  const uint64_t* page_after = &buckets.entries[size_t{page + 1} * Buckets::kPageEntries];
  for (size_t bytes = 0; bytes < kBucketBytesAhead; bytes += sizeof(Line)) {
    prefetch(page_after, bytes);
  }
  return page * Buckets::kPageEntries;
}

// Calls `step.take(key)` for each key of a chunk that is not null, in order.
template <class Step>
HWY_INLINE void for_each_valid(uint64_t valid, Step& step) {
  if (valid == ~uint64_t{0}) {
#pragma GCC unroll 8
    for (size_t key = 0; key < kChunk; ++key) step.take(key);
  } else {
    for (; valid != 0; valid &= valid - 1) step.take(std::countr_zero(valid));
  }
}

template <unsigned kLinesPerKey>
class Scatter {
 public:
  explicit Scatter(Buckets& buckets)
      : buckets_(buckets), entries_(buckets.entries.data()), ends_(buckets.starts()) {}

  HWY_NOINLINE void run(const Job& job, Range keys) {
    buckets_.pages_used = buckets_.slice_count;
    KeyFeed feed(job, keys);
    for (HashChunk chunk = feed.next(); chunk.count > 0; chunk = feed.next()) {
      find_slices(chunk, job.shape.line_count);
      if (!buckets_.slices.empty()) {
        note_slices(chunk.count, &buckets_.slices[(chunk.position - keys.begin) * kLinesPerKey]);
      }
      for_each_valid(chunk.valid, *this);
    }
    buckets_.ends = ends_;
  }

  // Key by key, so that every line meets its keys in input order, as it would unpartitioned.
  HWY_INLINE void take(size_t key) {
#pragma GCC unroll 4
    for (unsigned nth = 0; nth < kLinesPerKey; ++nth) {
      const uint64_t slice = slices_[nth][key];
      uint32_t end = ends_[slice];
      entries_[end] = hashes_[nth][key];
      prefetch(entries_ + end, kBucketBytesAhead);
      if (++end % Buckets::kPageEntries == 0) [[unlikely]] {
        end = turn_page(buckets_, end);
      }
      ends_[slice] = end;
    }
  }

 private:
  HWY_INLINE void find_slices(const HashChunk& chunk, uint32_t line_count) {
    const auto shift = static_cast<int>(buckets_.slice_shift);
    for (size_t key = 0; key < chunk.count; key += kLanes) {
      const Words key_hash = hn::Load(kWords, chunk.values + key);
#pragma GCC unroll 4
      for (unsigned nth = 0; nth < kLinesPerKey; ++nth) {
        const Words hash = line_hash(key_hash, nth);
        hn::Store(hash, kWords, hashes_[nth] + key);
        hn::Store(hn::ShiftRightSame(line_index(hash, line_count), shift), kWords,
                  slices_[nth] + key);
      }
    }
  }

  HWY_INLINE void note_slices(size_t count, uint8_t* notes) const {
    const hn::Rebind<uint8_t, WordTag> bytes;
    for (unsigned nth = 0; nth < kLinesPerKey; ++nth, notes += kChunk) {
      prefetch(notes, kAnswerBytesAhead);
      for (size_t key = 0; key < count; key += kLanes) {
        hn::StoreU(hn::TruncateTo(bytes, hn::Load(kWords, slices_[nth] + key)), bytes, notes + key);
      }
    }
  }

  alignas(64) uint64_t hashes_[kLinesPerKey][kChunk]{};
  alignas(64) uint64_t slices_[kLinesPerKey][kChunk]{};
  Buckets& buckets_;
  uint64_t* const entries_;
  std::array<uint32_t, Buckets::kMaxSlices> ends_;
};

inline void scatter(const Job& job, Range keys, Buckets& buckets) {
  with_lines_per_key(job.shape, [&](auto lines_per_key) {
    Scatter<decltype(lines_per_key)::value>(buckets).run(job, keys);
  });
}

// Gives the entries of a range of slices: slice by slice, and within one, part by part. Meanwhile
// it streams the next slice into the cache, which is several times faster than missing on it.
class BucketFeed {
 public:
  BucketFeed(const Job& job, std::span<const Buckets> parts, Range slices)
      : job_(job), parts_(parts), slices_(slices), shift_(parts[0].slice_shift) {
    size_t entries = 0;
    for (const Buckets& part : parts) {
      entries += (part.pages_used - part.slice_count / 2) * Buckets::kPageEntries;
    }
    // With fewer entries than lines, much of a slice is never probed and not worth loading.
    if (entries >= job.shape.line_count) {
      lines_per_chunk_ = divide_up(size_t{job.shape.line_count} * kChunk, entries);
    }
    open_bucket();
  }

  HWY_INLINE HashChunk next() {
    while (entry_ == page_end_) {
      if (!turn()) return {};
    }
    const Buckets& part = parts_[part_];
    const size_t first = entry_;
    const size_t count = std::min(kChunk, page_end_ - entry_);
    entry_ += count;

    const size_t ahead = following_page_ * Buckets::kPageEntries + first % Buckets::kPageEntries;
    for (size_t i = 0; i < kChunk; i += kWordsPerLine) prefetch(&part.entries[ahead + i]);
    const size_t warm_end = std::min(warming_.end, warming_.begin + lines_per_chunk_);
    for (; warming_.begin < warm_end; ++warming_.begin) prefetch(job_.lines + warming_.begin);

    return {&part.entries[first], count, ~uint64_t{0} >> (kChunk - count),
            part.found.data(), first};
  }

 private:
  // Moves to the next page, bucket or slice; false if there is none.
  bool turn() {
    if (slices_.size() == 0) return false;
    if (!last_page_) {
      open_page(following_page_);
      return true;
    }
    if (++part_ == parts_.size()) {
      part_ = 0;
      if (++slices_.begin == slices_.end) return false;
    }
    open_bucket();
    return true;
  }

  void open_bucket() {
    if (part_ == 0) {
      const size_t end = std::min(slices_.begin + 2, slices_.end) << shift_;
      warming_ = {(slices_.begin + 1) << shift_, std::min<size_t>(end, job_.shape.line_count)};
    }
    open_page(slices_.begin);
  }

  void open_page(size_t page) {
    const Buckets& part = parts_[part_];
    const size_t bucket_end = part.ends[slices_.begin];
    last_page_ = bucket_end / Buckets::kPageEntries == page;
    entry_ = page * Buckets::kPageEntries;
    page_end_ = last_page_ ? bucket_end : entry_ + Buckets::kPageEntries;
    following_page_ = last_page_ ? page : part.next_page[page];
  }

  const Job& job_;
  std::span<const Buckets> parts_;
  Range slices_;
  unsigned shift_;
  size_t lines_per_chunk_ = 0;
  Range warming_{};
  size_t part_ = 0;
  size_t entry_ = 0;
  size_t page_end_ = 0;
  size_t following_page_ = 0;
  bool last_page_ = true;
};

inline void probe_slices(const Job& job, std::span<const Buckets> parts, Range slices) {
  BucketFeed feed(job, parts, slices);
  with_operation(job.operation, [&](auto operation) {
    return probe<decltype(operation)::value, 1>(feed, job, Answers::Form::kFlags, 1);
  });
}

template <unsigned kLinesPerKey>
class Gather {
 public:
  explicit Gather(const Buckets& buckets) : buckets_(buckets), cursors_(buckets.starts()) {}

  HWY_NOINLINE size_t run(const Job& job, Range keys) {
    // A key is present if each of its lines says so, and new if any does.
    const bool any = job.operation == Operation::kAddNew;
    size_t yes = 0;
    for (size_t first = keys.begin; first < keys.end; first += kChunk) {
      const size_t count = std::min(kChunk, keys.end - first);
      const uint64_t valid = job.keys->valid_bits(first, count);
      Step step{buckets_.found.data(), &buckets_.slices[(first - keys.begin) * kLinesPerKey],
                *this};
      prefetch(step.slices, kAnswerBytesAhead);
      for_each_valid(valid, step);
      const uint64_t word = any ? ~equal_bytes(votes_, 0) : equal_bytes(votes_, kLinesPerKey);
      yes += deliver(job.answers, first, count, word & valid);
    }
    return yes;
  }

 private:
  // Holds its pointers by value: a store of a byte could otherwise be taken to change them.
  struct Step {
    const uint8_t* found;
    const uint8_t* slices;
    Gather& gather;

    HWY_INLINE void take(size_t key) {
      uint8_t votes = 0;
#pragma GCC unroll 4
      for (unsigned nth = 0; nth < kLinesPerKey; ++nth) {
        uint32_t& cursor = gather.cursors_[slices[nth * kChunk + key]];
        uint32_t entry = cursor;
        votes += found[entry];
        prefetch(found + entry, sizeof(Line));
        if (++entry % Buckets::kPageEntries == 0) [[unlikely]] {
          const uint32_t page = gather.buckets_.next_page[entry / Buckets::kPageEntries - 1];
          entry = page * Buckets::kPageEntries;
          prefetch(found + entry);
        }
        cursor = entry;
      }
      gather.votes_.bytes[key] = votes;
    }
  };

  ChunkBytes votes_{};
  const Buckets& buckets_;
  std::array<uint32_t, Buckets::kMaxSlices> cursors_;
};

inline size_t gather(const Job& job, Range keys, const Buckets& buckets) {
  return with_lines_per_key(job.shape, [&](auto lines_per_key) {
    return Gather<decltype(lines_per_key)::value>(buckets).run(job, keys);
  });
}

}  // namespace bloomline::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
