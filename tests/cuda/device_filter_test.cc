// Whole filters, views, and the order of calls on different streams.
#include <thread>
#include <vector>

#include "tests/cuda/support.h"

namespace bloomline::test {
namespace {

using testing::Each;

class TheDeviceFilter : public OnTheDevice {
 protected:
  Filter holding(std::span<const uint64_t> some) const {
    Filter filter(sizing);
    filter.add(some);
    return filter;
  }

  const Sizing sizing{.capacity = 1000, .fpr = 1e-6, .seed = 7};
  const std::vector<uint64_t> keys = random_keys(1000);
  const std::span<const uint64_t> early = std::span(keys).first(600);
  const std::span<const uint64_t> late = std::span(keys).last(600);
};

TEST_F(TheDeviceFilter, StartsEmptyWithTheCpusParameters) {
  const DeviceFilter gpu(sizing);
  expect_same_filter(gpu, Filter(sizing));
  expect_same_filter(DeviceFilter::like(gpu), Filter(sizing));
  EXPECT_EQ(gpu.size_bytes(), Filter(sizing).size_bytes());
}

TEST_F(TheDeviceFilter, LoadsAndSavesTheSameFile) {
  const ScratchFolder folder;
  holding(keys).save(folder / "cpu");
  DeviceFilter::load(folder / "cpu").save(folder / "gpu");
  EXPECT_EQ(read_file(folder / "gpu"), read_file(folder / "cpu"));
  expect_same_filter(DeviceFilter(Filter::map(folder / "cpu")), holding(keys));
}

TEST_F(TheDeviceFilter, EstimatesTheFillAsTheCpuDoes) {
  const Fill fill = DeviceFilter(holding(early)).fill();
  EXPECT_EQ(fill.keys, holding(early).fill().keys);
  EXPECT_EQ(fill.fpr, holding(early).fill().fpr);
}

TEST_F(TheDeviceFilter, UnitesAndIntersectsAsTheCpuDoes) {
  const DeviceFilter other(holding(late));
  DeviceFilter united(holding(early));
  united.unite(other);
  united.unite(united);
  expect_same_filter(united, holding(keys));

  DeviceFilter common(holding(early));
  common.intersect(other);
  expect_same_filter(common, holding(early) & holding(late));
}

TEST_F(TheDeviceFilter, RefusesToMergeAnotherShape) {
  DeviceFilter gpu(holding(early));
  EXPECT_THAT([&] { gpu.unite(DeviceFilter({.capacity = 5})); }, throws<ArgumentError>("shape"));
  expect_same_filter(gpu, holding(early));
}

TEST_F(TheDeviceFilter, ClearForgetsTheKeysAndTheirKind) {
  DeviceFilter gpu(holding(keys));
  gpu.clear();
  expect_same_filter(gpu, Filter(sizing));
}

TEST_F(TheDeviceFilter, DeviceCallsDoNotWait) {
  DeviceFilter gpu({.capacity = 5000});
  const DeviceFilter other = DeviceFilter::like(gpu);
  const auto integers = on_device(keys);
  const auto floats = on_device(std::vector{0.5, 2.0});
  auto answers = room_for(keys.size());
  TestStream stream;
  const auto make_calls = [&] {
    gpu.clear(stream);
    gpu.add(floats, stream);
    gpu.contains(floats, answers, stream);
    gpu.check();  // Floats alone cannot be refused.
    gpu.clear(stream);
    gpu.add(integers, stream);
    gpu.check();  // Integers within the capacity leave nothing to wait for.
    static_cast<void>(gpu.view(stream));
    gpu.add(floats, stream);
    gpu.unite(other, stream);
    gpu.contains_bitmap(floats, answers, stream);
    gpu.contains(integers, answers, stream);
  };
  make_calls();  // The runtime may wait while it loads a kernel for the first time.
  gpu.synchronize();
  stream.hold();
  make_calls();
  EXPECT_TRUE(stream.release());
  EXPECT_THAT(answers.to_host(stream), Each(1));
}

class TwoStreams : public TheDeviceFilter {
 protected:
  const TestStream& slow_stream() {
    streams_.push_back(std::make_unique<TestStream>());
    streams_.back()->delay();
    return *streams_.back();
  }
  const TestStream& fast_stream() { return *streams_.emplace_back(std::make_unique<TestStream>()); }

 private:
  std::vector<std::unique_ptr<TestStream>> streams_;
};

TEST_F(TwoStreams, AQueryFollowsAnEarlierAdd) {
  DeviceFilter gpu(sizing);
  const auto device_keys = on_device(keys);
  gpu.add(device_keys, slow_stream());
  EXPECT_EQ(gpu.count(device_keys, fast_stream()), keys.size());
}

TEST_F(TwoStreams, HostCallsFollowAnEarlierAdd) {
  const auto device_keys = on_device(keys);
  DeviceFilter asked(sizing);
  DeviceFilter copied(sizing);
  asked.add(device_keys, slow_stream());
  EXPECT_EQ(asked.count(keys), keys.size());
  copied.add(device_keys, slow_stream());
  expect_same_filter(copied, holding(keys));
}

TEST_F(TwoStreams, AClearFollowsAllEarlierQueries) {
  DeviceFilter gpu(holding(keys));
  const auto device_keys = on_device(keys);
  auto first = room_for(keys.size());
  auto second = room_for(keys.size());
  gpu.contains(device_keys, first, slow_stream());
  gpu.contains(device_keys, second, slow_stream());
  const TestStream& stream = fast_stream();
  gpu.clear(stream);
  stream.finish();
  EXPECT_THAT(first.to_host(), Each(1));
  EXPECT_THAT(second.to_host(), Each(1));
}

TEST_F(TwoStreams, AUnionComesBetweenTheOtherFiltersWrites) {
  DeviceFilter gpu(sizing);
  DeviceFilter other(sizing);
  const auto device_keys = on_device(keys);
  other.add(device_keys, slow_stream());
  gpu.unite(other, slow_stream());
  other.clear(fast_stream());
  other.synchronize();
  expect_same_filter(gpu, holding(keys));
}

TEST_F(TwoStreams, AQueryDoesNotWaitForAnotherQuery) {
  const DeviceFilter gpu(holding(keys));
  const auto device_keys = on_device(keys);
  auto answers = room_for(keys.size());
  TestStream held;
  const TestStream other;
  EXPECT_EQ(gpu.count(device_keys, other), keys.size());  // Loads the kernel.
  held.hold();
  gpu.contains(device_keys, answers, held);
  EXPECT_EQ(gpu.count(device_keys, other), keys.size());
  EXPECT_TRUE(held.release());
}

TEST_F(TwoStreams, AFilterOutlivesItsWork) {
  const auto device_keys = on_device(keys);
  auto answers = room_for(keys.size());
  DeviceFilter(holding(keys)).contains(device_keys, answers, slow_stream());
  EXPECT_THAT(answers.to_host(), Each(1));
}

TEST_F(TheDeviceFilter, ServesManyReadersAtOnce) {
  const Filter cpu = holding(early);
  const DeviceFilter gpu(cpu);
  const auto device_keys = on_device(keys);
  std::vector<std::jthread> readers(4);
  for (std::jthread& reader : readers) {
    reader = std::jthread([&] {
      expect_same_answers(gpu, cpu, keys);
      expect_same_answers(gpu, device_keys, cpu, keys);
    });
  }
}

}  // namespace
}  // namespace bloomline::test
