// Arrow's two filters: the one in Acero's hash join, and Parquet's.
#include <arrow/acero/bloom_filter.h>
#include <arrow/util/cpu_info.h>
#include <bloomline/memory.h>
#include <bloomline/spec.h>
#include <parquet/bloom_filter.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <map>

#include "bench/cpu/subject.h"

namespace bloomline::bench {
namespace {

// Both filters take hashes. This is Acero's own batch size, whose hashes stay in the L1 cache.
constexpr size_t kBatch = 1024;

template <class Work>
void for_each_batch(std::span<const uint64_t> keys, const Work& work) {
  for (size_t first = 0; first < keys.size(); first += kBatch) {
    work(keys.subspan(first, std::min(kBatch, keys.size() - first)), first);
  }
}

void require(const arrow::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}

// Gives Acero the huge pages that the others have.
class HugePagePool : public arrow::ProxyMemoryPool {
 public:
  HugePagePool() : ProxyMemoryPool(arrow::default_memory_pool()) {}

  arrow::Status Allocate(int64_t size, int64_t /*alignment*/, uint8_t** block) override {
    Memory memory(size);
    *block = memory.as<uint8_t>().data();
    blocks_[*block] = std::move(memory);
    return arrow::Status::OK();
  }
  void Free(uint8_t* block, int64_t /*size*/, int64_t /*alignment*/) override {
    blocks_.erase(block);
  }

 private:
  std::map<uint8_t*, Memory> blocks_;
};

// It sizes itself from the number of keys alone.
class Acero : public Subject<uint64_t> {
 public:
  explicit Acero(size_t capacity) : Subject("Arrow Acero"), capacity_(capacity) { Acero::clear(); }

  void clear() override { require(builder_->Begin(1, hardware_, &pool_, capacity_, 1, &filter_)); }

  void add(std::span<const uint64_t> keys) override {
    for_each_batch(keys, [&](std::span<const uint64_t> batch, size_t /*first*/) {
      require(builder_->PushNextBatch(0, batch.size(), hash(batch)));
    });
  }

  void contains(std::span<const uint64_t> keys, std::span<uint8_t> hits) override {
    for_each_batch(keys, [&](std::span<const uint64_t> batch, size_t first) {
      std::array<uint8_t, kBatch / 8 + 8> bitmap{};
      // Not its AVX2 lookup: in Arrow 25, that said yes to 27% of the absent keys in these queries.
      filter_.Find(0, batch.size(), hash(batch), bitmap.data());
      // Eight bits to eight bytes at a time, so that the change of form costs the peer little.
      std::array<uint64_t, kBatch / 8> bytes{};
      for (size_t i = 0; i < bytes.size(); ++i) {
        const uint64_t spread = (uint64_t{bitmap[i]} * 0x0101010101010101) & 0x8040201008040201;
        bytes[i] = (spread + 0x7f7f7f7f7f7f7f7f) >> 7 & 0x0101010101010101;
      }
      std::memcpy(&hits[first], bytes.data(), batch.size());
    });
  }

  [[nodiscard]] size_t size_bytes() const override { return size_t{8} << filter_.log_num_blocks(); }

 private:
  // Acero's hash is not in its public headers, so it gets Bloomline's, vectorised by the compiler.
  const uint64_t* hash(std::span<const uint64_t> batch) {
    std::ranges::transform(batch, hashes_.begin(), [](uint64_t key) { return spec::mix(key); });
    return hashes_.data();
  }

  size_t capacity_;
  HugePagePool pool_;
  int64_t hardware_ = arrow::internal::CpuInfo::GetInstance()->hardware_flags();
  std::unique_ptr<arrow::acero::BloomFilterBuilder> builder_ =
      arrow::acero::BloomFilterBuilder::Make(
          arrow::acero::BloomFilterBuildStrategy::SINGLE_THREADED);
  arrow::acero::BlockedBloomFilter filter_;
  std::array<uint64_t, kBatch> hashes_{};
};

class Parquet : public Subject<uint64_t> {
 public:
  explicit Parquet(uint32_t bytes) : Subject("Arrow Parquet"), bytes_(bytes) { Parquet::clear(); }

  void clear() override { filter_.Init(bytes_); }

  void add(std::span<const uint64_t> keys) override {
    for_each_batch(keys, [&](std::span<const uint64_t> batch, size_t /*first*/) {
      filter_.InsertHashes(hash(batch), batch.size());
    });
  }

  void contains(std::span<const uint64_t> keys, std::span<uint8_t> hits) override {
    for_each_batch(keys, [&](std::span<const uint64_t> batch, size_t first) {
      const uint64_t* hashes = hash(batch);
      for (size_t i = 0; i < batch.size(); ++i) hits[first + i] = filter_.FindHash(hashes[i]);
    });
  }

  [[nodiscard]] size_t size_bytes() const override { return filter_.GetBitsetSize(); }

 private:
  const uint64_t* hash(std::span<const uint64_t> batch) {
    filter_.Hashes(reinterpret_cast<const int64_t*>(batch.data()), batch.size(), hashes_.data());
    return hashes_.data();
  }

  uint32_t bytes_;
  parquet::BlockSplitBloomFilter filter_;
  std::array<uint64_t, kBatch> hashes_{};
};

}  // namespace

void enter_arrow(Subjects<uint64_t>& subjects, size_t capacity, double fpr) {
  subjects.push_back(std::make_unique<Acero>(capacity));
  // Parquet's filter stops at 128 MiB, which holds about 100 million keys at 1%.
  const uint32_t bytes = parquet::BlockSplitBloomFilter::OptimalNumOfBytes(capacity, fpr);
  if (bytes < parquet::BloomFilter::kMaximumBloomFilterBytes) {
    subjects.push_back(std::make_unique<Parquet>(bytes));
  }
}

}  // namespace bloomline::bench
