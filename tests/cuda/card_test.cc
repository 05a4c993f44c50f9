// What only a real card can do in a test's time: sizes past 32 bits, in full.
#include <cstring>
#include <vector>

#include "tests/cuda/support.h"

namespace bloomline::test {
namespace {

class Huge : public OnTheDevice {
 protected:
  void SetUp() override {
    OnTheDevice::SetUp();
    if (IsSkipped() || HasFatalFailure()) return;
    if (cuda::device_info().memory_bytes < size_t{15} << 30) GTEST_SKIP() << "it takes 15 GiB";
  }
};

TEST(Availability, AgreesWithWhatTheConstructorDoes) {
  if (cuda::available()) {
    EXPECT_EQ(DeviceFilter({.capacity = 1}).key_kind(), KeyKind::kNone);
  } else {
    EXPECT_THAT([] { DeviceFilter({.capacity = 1}); }, throws<cuda::DeviceError>("use the GPU"));
  }
}

TEST_F(Huge, AFilterOver4GiBMatchesTheCpu) {
  const auto queries = random_keys(20'000'003);
  const std::span<const uint64_t> keys = std::span(queries).first(10'000'001);
  Filter cpu = filter_of_shape({.line_count = (1U << 26) + (1U << 24) + 1, .lines_per_key = 2});
  cpu.add(keys);
  DeviceFilter gpu = DeviceFilter::like(cpu.parameters());
  for (const cuda::Tuning& tuning : kTunings) {
    gpu.clear();
    gpu.tune(tuning);
    gpu.add(on_device(keys));
    expect_same_filter(gpu, cpu);
    expect_same_answers(gpu, on_device(queries), cpu, queries);
  }
  EXPECT_EQ(gpu.fill().keys, cpu.fill().keys);
  expect_same_answers(DeviceFilter(cpu), cpu, queries);
}

TEST_F(Huge, ABatchOver2To32MatchesTheCpu) {
  // Even numbers, which spread the atomics over many lines, and past 2^32 the only odd ones.
  constexpr size_t kEven = size_t{1} << 32;
  std::vector<uint8_t> bytes(kEven + 77);
  for (size_t i = 0; i < bytes.size(); ++i) bytes[i] = static_cast<uint8_t>(2 * i + i / kEven);
  const Keys keys = on_host(bytes);
  const auto device_keys = on_device(bytes);
  Filter all = filter_of_shape({.line_count = 1U << 22});
  Filter last = all;
  all.add(keys);
  last.add(on_host(std::span(bytes).subspan(kEven)));

  const auto expected = bitmap_of(last, keys);
  for (const cuda::Tuning& tuning : kTunings) {
    DeviceFilter gpu(last);
    gpu.tune(tuning);
    EXPECT_TRUE(bitmap_of(gpu, device_keys) == expected);
    EXPECT_EQ(gpu.indices(device_keys).to_host(), last.indices(keys));
    gpu.add(device_keys);
    expect_same_filter(gpu, all);
    EXPECT_EQ(gpu.count(device_keys), keys.size());
  }
  EXPECT_TRUE(flags_of(DeviceFilter(last), device_keys) == flags_of(last, keys));
  EXPECT_TRUE(bitmap_of(DeviceFilter(last), keys) == expected);
  EXPECT_EQ(DeviceFilter(all).select(device_keys).size(), keys.size());
}

}  // namespace
}  // namespace bloomline::test
