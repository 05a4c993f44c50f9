// What only a pretend machine can show: failures on demand, a second device, and how work is done.
#include <array>
#include <string>
#include <vector>

#include "cuda/strategies.h"
#include "tests/cuda/stand_in/machine.h"
#include "tests/cuda/support.h"

namespace bloomline::test {
namespace {

using stand_in::machine;

class StandIn : public testing::Test {
 protected:
  void TearDown() override {
    EXPECT_EQ(stand_in::live_resources(), 0);
    machine = {};
  }

  const std::vector<uint64_t> keys = random_keys(300);
};

TEST(DeviceXxh3, EqualsTheLibrarysAtEveryLengthAndAlignment) {
  const std::vector<uint64_t> noise = random_keys(1024);
  for (size_t size = 0; size <= 2100; ++size) {
    const auto* first = reinterpret_cast<const char*>(noise.data()) + size;
    for (size_t skew = 0; skew < 8; ++skew) {
      const std::vector<char> bytes(first, first + skew + size);  // With no byte to spare.
      const uint64_t seed = std::array{0UL, 1UL, noise[size % 1024], UINT64_MAX}[(size + skew) % 4];
      ASSERT_EQ(cuda::xxh3::hash(bytes.data() + skew, size, seed),
                spec::hash(std::string_view(first + skew, size), seed))
          << size << " bytes at " << skew << ", seed " << seed;
    }
  }
}

TEST_F(StandIn, SaysWhyThereIsNoGpu) {
  const auto expect_unavailable = [](const char* reason) {
    EXPECT_FALSE(cuda::available());
    EXPECT_THAT([] { DeviceFilter({.capacity = 1}); },
                throws<cuda::DeviceError>(reason, "CPU backend"));
  };
  EXPECT_TRUE(cuda::available());
  machine = {.driver = cudaErrorInsufficientDriver};
  expect_unavailable("no NVIDIA driver");
  machine = {.driver = cudaErrorNoDevice};
  expect_unavailable("no NVIDIA GPU");
  machine = {.has_kernel_image = false};
  expect_unavailable("no code for the card");
}

TEST_F(StandIn, EveryCallMayFailWithNoLeakAndNoWrongAnswer) {
  const std::span<const uint64_t> some = std::span(keys).first(70);
  const Filter cpu = Filter::from_keys(some);
  const auto use_everything = [&] {
    const auto device_keys = on_device(some);
    DeviceFilter gpu = DeviceFilter::like(cpu.parameters());
    gpu.tune({.add = AddKernel::kPartitioned, .query = QueryKernel::kPlain, .host_chunk_keys = 64});
    gpu.add(device_keys);
    EXPECT_EQ(gpu.indices(device_keys).size(), some.size());
    gpu.clear();
    gpu.add(some);
    EXPECT_EQ(gpu.count(some), some.size());
    gpu.unite(DeviceFilter(cpu));
    gpu.intersect(DeviceFilter(cpu));
    EXPECT_EQ(gpu.fill().keys, cpu.fill().keys);
    expect_same_filter(gpu, cpu);
  };
  use_everything();
  const size_t calls = machine.calls;
  size_t errors = 0;
  for (size_t call = 1; call <= calls; ++call) {
    SCOPED_TRACE(testing::Message() << "call " << call);
    machine = {.failing_call = call};
    try {
      use_everything();
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), testing::StartsWith("cannot "));
      ++errors;
    }
    ASSERT_EQ(stand_in::live_resources(), 0);
  }
  // The few others are waits in destructors, and scratch that partitioning can do without.
  EXPECT_GT(errors, calls * 9 / 10);
}

TEST_F(StandIn, PartitionsALargeBatchIfThereIsRoom) {
  Filter cpu = filter_of_shape({.line_count = 1000});
  const auto many = random_keys(4000);
  cpu.add(many);
  const auto launches_to_add = [&](std::span<const uint64_t> batch) {
    DeviceFilter gpu(cpu);
    gpu.clear();
    const size_t before = machine.launches;
    gpu.add(on_device(batch));
    const size_t launches = machine.launches - before;
    if (batch.size() == many.size()) expect_same_filter(gpu, cpu);
    return launches;
  };
  EXPECT_EQ(launches_to_add(keys), 1);
  EXPECT_EQ(launches_to_add(many), 2);
  machine.memory_bytes = cpu.size_bytes() + 2 * many.size() * sizeof(uint64_t);
  EXPECT_EQ(launches_to_add(many), 1);
}

TEST_F(StandIn, PartitionsOnlyRoundsWithTwoKeysForEachLine) {
  const auto partitioned = [](uint32_t lines, size_t key_count) {
    const cuda::DeviceInfo card{.name = "", .l2_bytes = 50 << 20};
    return cuda::keys_worth_partitioning(card, {.line_count = lines}, key_count);
  };
  constexpr uint32_t kLinesIn8GiB = 1U << 27;
  constexpr size_t kRound = size_t{1} << 28;
  EXPECT_EQ(partitioned(kLinesIn8GiB, kRound - 1), 0);
  EXPECT_EQ(partitioned(kLinesIn8GiB, 10 * kRound + 5), 10 * kRound);
  EXPECT_EQ(partitioned(kLinesIn8GiB + 1, 10 * kRound), 0);

  Filter cpu = filter_of_shape({.line_count = 300});
  const auto round_and_few = random_keys(8 * 300 + 7);
  DeviceFilter gpu(cpu);
  cpu.add(round_and_few);
  gpu.add(on_device(round_and_few));
  EXPECT_EQ(machine.launches, 3);
  expect_same_filter(gpu, cpu);
}

TEST_F(StandIn, FiltersOnOneDeviceShareABoundedPool) {
  machine.memory_bytes = 16'000'000;
  std::vector<DeviceFilter> filters;
  for (const int device : {0, 1, 0, 1, 0}) filters.emplace_back(Sizing{.capacity = 10}, device);
  EXPECT_EQ(machine.pools, 2);
  EXPECT_EQ(machine.pool_kept_bytes, 1'000'000);
  filters.erase(filters.begin());
  EXPECT_EQ(filters.back().count(on_device(keys)), 0);
}

TEST_F(StandIn, HostArraysMayExceedTheCardAndReuseTheirBuffers) {
  machine.memory_bytes = 16'000;
  const auto many = random_keys(5000);
  DeviceFilter gpu({.capacity = many.size()});
  gpu.tune({.host_chunk_keys = 256});
  machine.pinned_allocations = 0;
  gpu.add(many);
  EXPECT_EQ(gpu.count(many), many.size());
  EXPECT_EQ(machine.pinned_allocations, 2);
}

// Here a count is sure to be unfinished when the next call comes.
TEST_F(StandIn, ACountInFlightDoesNotVouchForLaterKeys) {
  const auto few = on_device(std::span(keys).first(1));
  const auto many = on_device(keys);
  const DeviceFilter empty({.capacity = 20, .fpr = 1e-6});
  DeviceFilter full = DeviceFilter::like(empty);
  full.add(many, nullptr, {.allow_overfill = true});
  const auto counting = [&] {
    DeviceFilter gpu = DeviceFilter::like(empty);
    gpu.add(few);
    gpu.unite(empty);
    return gpu;
  };
  for (const bool allow : {false, true}) {
    DeviceFilter added = counting();
    added.add(many, nullptr, {.allow_overfill = allow});
    DeviceFilter united = counting();
    united.unite(full, nullptr, {.allow_overfill = allow});
    for (DeviceFilter* gpu : {&added, &united}) {
      if (allow) {
        EXPECT_NO_THROW(gpu->check());
        gpu->add(few);
      }
      EXPECT_THROW(gpu->check(), OverfillError);
      EXPECT_NO_THROW(gpu->check());
    }
  }
}

TEST_F(StandIn, AFilterKeepsToItsOwnDevice) {
  const Filter cpu = Filter::from_keys(keys);
  DeviceFilter gpu = DeviceFilter::like(cpu.parameters(), 1);
  const auto device_keys = on_device(keys, 1);
  gpu.add(device_keys);
  expect_same_filter(gpu, cpu);
  expect_same_answers(gpu, cpu, keys);
  EXPECT_EQ(gpu.indices(device_keys).device(), 1);
  EXPECT_EQ(cuda::device_info().ordinal, 0);

  EXPECT_THAT([&] { gpu.add(on_device(keys)); }, throws<ArgumentError>("GPU 0", "GPU 1"));
  EXPECT_THAT([&] { gpu.unite(DeviceFilter(cpu)); }, throws<ArgumentError>("GPUs 1 and 0"));
}

TEST_F(StandIn, AViewAnswersInItsStreamAndReportsAWrongKind) {
  DeviceFilter gpu({.capacity = keys.size(), .fpr = 1e-6});
  const auto device_keys = on_device(keys);
  const TestStream writer;
  const TestStream reader;
  gpu.add(device_keys, writer);
  std::vector<bool> answers;
  stand_in::enqueue(reader, [&, view = gpu.view(reader)] {
    answers = {view(keys[0]), view(0.5), view(0x1p60), view.contains("text", 4)};
  });
  reader.finish();
  EXPECT_THAT(answers, testing::ElementsAre(true, false, true, true));
  EXPECT_THAT([&] { gpu.synchronize(); }, throws<KeyKindError>("bytes"));
  EXPECT_THAT([&] { gpu.synchronize(); }, throws<KeyKindError>("large floats"));
  EXPECT_NO_THROW(gpu.synchronize());
}

TEST_F(StandIn, LinesPast4GiBAreWhereTheSpecificationPutsThem) {
  const auto device_keys = on_device(keys);
  for (const cuda::Tuning& adding : kTunings) {
    DeviceFilter gpu = DeviceFilter::like({.shape = {.line_count = 1U << 27}, .capacity = 1000});
    gpu.tune(adding);
    gpu.add(device_keys);
    for (const cuda::Tuning& asking : kTunings) {  // The plain query is `spec::contains` itself.
      gpu.tune(asking);
      EXPECT_EQ(gpu.count(device_keys), keys.size());
    }
  }
}

TEST_F(StandIn, KeysPast2To32AreReadAndAnswered) {
  constexpr size_t kSkipped = size_t{1} << 32;
  machine = {.multiprocessors = 1 << 20, .first_block = kSkipped / 256};
  const auto last = varied_keys<uint8_t>(77);
  Filter cpu = filter_of_shape({.line_count = 9});
  cpu.add(on_host(last));
  DeviceArray<uint8_t> batch(kSkipped + last.size());
  DeviceArray<uint8_t> flags(batch.size());
  DeviceArray<uint8_t> bitmap(batch.size() / 8 + 1);
  overwrite(batch.data().get() + kSkipped, last.data(), last.size());

  DeviceFilter gpu = DeviceFilter::like(cpu.parameters());
  gpu.add(batch);
  expect_same_filter(gpu, cpu);
  gpu.contains(batch, flags);
  gpu.contains_bitmap(batch, bitmap);
  EXPECT_EQ(gpu.count(batch), last.size());
  // Blocks this large are not guarded from the host.
  EXPECT_THAT(std::vector(flags.data().get() + kSkipped, flags.data().get() + flags.size()),
              testing::Each(1));
  EXPECT_EQ(bitmap.data().get()[bitmap.size() - 1], 0b11111);
}

TEST(StandInDeathTest, CatchesLanesThatPartAtAShuffle) {
  const auto diverge = [] {
    if (threadIdx.x < 31) __ballot_sync(0xffffffff, true);
  };
  EXPECT_DEATH(stand_in::run_grid({{1}, {32}, nullptr}, 0, diverge), "did not all reach");
}

TEST(StandInDeathTest, CatchesTheHostReadingDeviceMemory) {
  const DeviceArray<int> array(1);
  EXPECT_DEATH(std::exit(*array.data().get()), "use-after-poison");
}

}  // namespace
}  // namespace bloomline::test
