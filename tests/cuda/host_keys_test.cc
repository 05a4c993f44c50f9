// Keys in host memory, cut into chunks, give the CPU backend's bytes and answers.
#include <string>
#include <vector>

#include "tests/cuda/support.h"

namespace bloomline::test {
namespace {

using HostKeys = OnTheDevice;

void expect_parity(const Keys& keys, const Keys& queries, size_t chunk_keys = 128) {
  SCOPED_TRACE(testing::Message() << queries.size() << " queries");
  Filter cpu({.capacity = keys.size(), .fpr = 1e-5, .seed = 3});
  DeviceFilter gpu(cpu);
  gpu.tune({.host_chunk_keys = chunk_keys});
  cpu.add(keys);
  gpu.add(keys);
  expect_same_filter(gpu, cpu);
  expect_same_answers(gpu, cpu, queries);
}

template <class T>
void expect_parity_of(size_t count) {
  const std::vector<T> queries = varied_keys<T>(count);
  expect_parity(on_host(std::span(queries).last(count / 2)), on_host(queries));
}

TEST_F(HostKeys, CrossInAnyNumberOfChunks) {
  for (const size_t count : {0, 1, 63, 127, 128, 129, 255, 256, 257, 384, 1001}) {
    expect_parity_of<uint64_t>(count);
  }
}

TEST_F(HostKeys, MayBeOfEveryType) {
  [&]<class... T>(std::tuple<T...>* /*types*/) {
    (expect_parity_of<T>(555), ...);
  }(static_cast<std::tuple<int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, float,
                           double, std::string>*>(nullptr));
}

TEST_F(HostKeys, MayBePackedOrHashed) {
  const auto strings = varied_keys<std::string>(555);
  expect_parity(Packed<int32_t>(std::span(strings).first(300)).keys(),
                Packed<int64_t>(strings).keys());
  const auto hashes = random_keys(555);
  expect_parity(Keys::hashed(std::span(hashes).first(300), 3, KeyKind::kBytes),
                Keys::hashed(hashes, 3, KeyKind::kBytes));
}

TEST_F(HostKeys, MayHaveNulls) {
  const auto numbers = random_keys(555);
  const auto strings = varied_keys<std::string>(555);
  const auto validity = random_validity(555 + 3);
  for (const Keys& keys : {Keys(numbers), Keys(strings)}) {
    expect_parity(keys.with_validity(validity, 3), keys);
    expect_parity(keys, keys.with_validity(validity, 3));
  }
}

TEST_F(HostKeys, MayBePinned) {
  const auto keys = varied_keys<int32_t>(1001);
  const auto pinned = pinned_copy(std::as_bytes(std::span(keys)));
  const std::span queries(static_cast<const int32_t*>(pinned.get()), keys.size());
  expect_parity(queries.last(500), queries);
}

TEST_F(HostKeys, AreStagedByManyThreads) {
  const auto keys = varied_keys<int32_t>(160'001);
  const Filter cpu = Filter::from_keys(std::span(keys).first(50'000));
  DeviceFilter gpu(cpu);
  gpu.tune({.query = QueryKernel::kPlain, .host_chunk_keys = 4096});
  std::vector<uint8_t> flags(keys.size());
  EXPECT_EQ(gpu.contains(keys, flags, {.threads = 4}), cpu.count(keys));
  EXPECT_EQ(flags, flags_of(cpu, keys));
}

TEST_F(HostKeys, FollowAChangeOfChunkSize) {
  const auto keys = random_keys(1001);
  DeviceFilter gpu(Filter::from_keys(keys));
  for (const size_t chunk_keys : {64, 512, 128}) {
    gpu.tune({.host_chunk_keys = chunk_keys});
    EXPECT_EQ(gpu.count(keys), keys.size());
  }
  EXPECT_THAT([&] { gpu.tune({.host_chunk_keys = 100}); }, throws<ArgumentError>("multiple of 64"));
}

}  // namespace
}  // namespace bloomline::test
