#include "exact/buckets.h"

#include <algorithm>

#include "exact/tuning.h"

namespace bloomline::exact {
namespace {

// The processor cannot prefetch for 256 buckets at once, so we do. More than two cache lines ahead
// in each bucket would not fit the L1 cache.
constexpr size_t kBytesAhead = 2 * sizeof(Line);

}  // namespace

size_t Buckets::bytes_for(size_t keys, Slot slot, size_t slice_count) {
  const size_t bucket_keys = tuning().bucket_keys;
  return (keys / bucket_keys + slice_count) * bucket_keys * words_per_slot(slot) * sizeof(uint64_t);
}

Buckets::Buckets(std::span<std::byte> memory, Slot slot, size_t slice_count)
    : words_(reinterpret_cast<uint64_t*>(memory.data())),
      words_per_key_(words_per_slot(slot)),
      bucket_words_(tuning().bucket_keys * words_per_key_),
      slice_count_(slice_count) {
  owners_.reserve(memory.size() / sizeof(uint64_t) / bucket_words_);
  for (size_t slice = 0; slice < slice_count; ++slice) ends_[slice] = open_bucket(slice);
}

void Buckets::add(const Entries& entries, const uint8_t* slices) {
  if (entries.size == 0) return;
  constexpr std::array kAppends{&Buckets::append<1, false>, &Buckets::append<1, true>,
                                &Buckets::append<2, false>, &Buckets::append<2, true>};
  const bool is_one_slice = std::equal(slices + 1, slices + entries.size, slices);
  (this->*kAppends[2 * (words_per_key_ - 1) + is_one_slice])(entries, slices);
}

// `kIsOneSlice` is for a run of one frequent key. It keeps the bucket's end in a register, since
// otherwise each key would wait to load the end that the previous key stored.
template <size_t kWordsPerKey, bool kIsOneSlice>
void Buckets::append(const Entries& entries, const uint8_t* slices) {
  // Local copies, which the compiler need not load again after each store below.
  const Entries keys = entries;
  uint64_t* const words = words_;
  const auto within_bucket = static_cast<uint32_t>(bucket_words_ - 1);
  uint32_t end = ends_[slices[0]];
  for (size_t i = 0; i < keys.size; ++i) {
    keys.prefetch_source(i);
    const uint8_t slice = slices[i];
    if (!kIsOneSlice) end = ends_[slice];
    words[end] = keys.hashes[i];
    if (kWordsPerKey == 2) words[size_t{end} + 1] = keys.seconds[i];
    prefetch(words + end, kBytesAhead);
    end += kWordsPerKey;
    if ((end & within_bucket) == 0) [[unlikely]] {
      end = open_bucket(slice);
    }
    ends_[slice] = end;
  }
}

// Returns where the bucket starts.
[[gnu::noinline]] uint32_t Buckets::open_bucket(uint8_t slice) {
  constexpr size_t kBucketsAhead = 2;
  const size_t start = owners_.size() * bucket_words_;
  owners_.push_back(slice);
  for (size_t byte = 0; byte < kBytesAhead; byte += sizeof(Line)) {
    prefetch(words_ + start, kBucketsAhead * bucket_words_ * sizeof(uint64_t) + byte);
  }
  return start;
}

void Buckets::seal() {
  for (const uint8_t slice : owners_) ++firsts_[slice + 1];
  for (size_t slice = 0; slice < slice_count_; ++slice) {
    const size_t full_buckets = firsts_[slice + 1] - 1;
    sizes_[slice] = (full_buckets * bucket_words_ + ends_[slice] % bucket_words_) / words_per_key_;
    firsts_[slice + 1] += firsts_[slice];
  }
  starts_.resize(owners_.size());
  auto next = firsts_;
  for (size_t bucket = 0; bucket < owners_.size(); ++bucket) {
    starts_[next[owners_[bucket]]++] = bucket * bucket_words_;
  }
}

}  // namespace bloomline::exact
