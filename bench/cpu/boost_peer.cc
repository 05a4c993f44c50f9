// Boost.Bloom at its best: built for this processor, on huge pages, by bulk calls and by loops.
#include <bloomline/memory.h>

#include <boost/bloom.hpp>
#include <map>
#include <string_view>

#include "bench/cpu/subject.h"

namespace bloomline::bench {
namespace {

namespace bloom = boost::bloom;

std::map<void*, Memory> allocations;

template <class T>
struct HugePageAllocator {
  using value_type = T;

  T* allocate(size_t count) {
    Memory memory(count * sizeof(T));
    T* block = memory.as<T>().data();
    allocations[block] = std::move(memory);
    return block;
  }
  void deallocate(T* block, size_t /*count*/) { allocations.erase(block); }
  friend bool operator==(HugePageAllocator, HugePageAllocator) = default;
};

template <class Key, size_t kBlocks, class Layout>
class BoostFilter : public Subject<Key> {
 public:
  BoostFilter(const std::string& layout, size_t capacity, double fpr, bool bulk)
      : Subject<Key>("Boost " + layout + (bulk ? ", bulk" : ", loop")),
        filter_(capacity, fpr),
        bulk_(bulk) {}

  void clear() override { filter_.clear(); }

  void add(std::span<const Key> keys) override {
    if (bulk_) return filter_.insert(keys.begin(), keys.end());
    for (const Key& key : keys) filter_.insert(key);
  }

  void contains(std::span<const Key> keys, std::span<uint8_t> hits) override {
    // As bools, which unlike bytes cannot alias the filter's own fields.
    auto* hit = reinterpret_cast<bool*>(hits.data());
    if (bulk_) {
      return filter_.may_contain(keys.begin(), keys.end(),
                                 [&hit](const Key& /*key*/, bool found) { *hit++ = found; });
    }
    for (const Key& key : keys) *hit++ = filter_.may_contain(key);
  }

  [[nodiscard]] size_t size_bytes() const override { return filter_.capacity() / 8; }

 private:
  bloom::filter<Key, kBlocks, Layout, 0, boost::hash<Key>, HugePageAllocator<unsigned char>>
      filter_;
  bool bulk_;
};

}  // namespace

template <class Key>
void enter_boost(Subjects<Key>& subjects, size_t capacity, double fpr, Field field) {
  const auto enter = [&]<size_t kBlocks, class Layout>(const std::string& layout) {
    // A loop cannot overlap its misses, so past the caches it only wastes minutes.
    constexpr size_t kMostForLoops = 30'000'000;
    for (const bool bulk : {true, false}) {
      if (field == Field::kLoops ? bulk : !bulk && capacity > kMostForLoops) continue;
      subjects.push_back(
          std::make_unique<BoostFilter<Key, kBlocks, Layout>>(layout, capacity, fpr, bulk));
    }
  };
  enter.template operator()<1, bloom::fast_multiblock32<8>>("fast_multiblock32<8>");
  if constexpr (std::is_same_v<Key, uint64_t>) {
    if (field == Field::kFastest) return;
    enter.template operator()<1, bloom::fast_multiblock64<8>>("fast_multiblock64<8>");
    if (fpr > 1e-3) {
      enter.template operator()<1, bloom::block<uint64_t, 4>>("block<uint64_t, 4>");
    } else {
      enter.template operator()<1, bloom::fast_multiblock32<16>>("fast_multiblock32<16>");
      enter.template operator()<2, bloom::fast_multiblock32<8>>("2 x fast_multiblock32<8>");
    }
  }
}

template void enter_boost(Subjects<uint64_t>&, size_t, double, Field);
template void enter_boost(Subjects<uint32_t>&, size_t, double, Field);
template void enter_boost(Subjects<double>&, size_t, double, Field);
template void enter_boost(Subjects<std::string_view>&, size_t, double, Field);

}  // namespace bloomline::bench
