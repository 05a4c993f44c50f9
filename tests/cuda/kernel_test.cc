// Keys in device memory give the CPU backend's bytes and answers, with every kernel.
#include <string>
#include <vector>

#include "tests/cuda/support.h"

namespace bloomline::test {
namespace {

using Kernels = OnTheDevice;

// Adds the first batch and asks for the second, which each backend holds in its own memory.
void expect_parity(const Shape& shape, const Keys& keys, const DeviceKeys& device_keys,
                   const Keys& queries, const DeviceKeys& device_queries) {
  Filter cpu = filter_of_shape(shape);
  cpu.add(keys);
  for (const cuda::Tuning& tuning : kTunings) {
    SCOPED_TRACE(testing::Message() << "kernels " << &tuning - kTunings << ", lines per key "
                                    << shape.lines_per_key << ", keys " << keys.size());
    DeviceFilter gpu = DeviceFilter::like(cpu.parameters());
    gpu.tune(tuning);
    gpu.add(device_keys);
    expect_same_filter(gpu, cpu);
    expect_same_answers(gpu, device_queries, cpu, queries);
  }
}

// Crowded enough that many an absent key passes some of its lines, and fails a later one.
Shape shape_for(size_t keys, uint32_t lines_per_key) {
  return {.seed = uint64_t{0x1234567887654321} * (lines_per_key - 1),
          .line_count = static_cast<uint32_t>(keys * lines_per_key / 120 + 3),
          .lines_per_key = lines_per_key};
}

template <class T>
void expect_parity_of_numbers(size_t count, uint32_t lines_per_key) {
  const std::vector<T> queries = varied_keys<T>(count);
  const std::span<const T> keys = std::span(queries).last((count + 1) / 2);
  expect_parity(shape_for(keys.size(), lines_per_key), on_host(keys), on_device(keys),
                on_host(queries), on_device(queries));
}

template <class T>
class NumberKernels : public OnTheDevice {};
using Numbers = testing::Types<int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t,
                               uint64_t, long long, float, double>;
TYPED_TEST_SUITE(NumberKernels, Numbers);

TYPED_TEST(NumberKernels, MatchTheCpuForEveryNumberOfLines) {
  for (uint32_t lines = 1; lines <= kMaxLinesPerKey; ++lines) {
    expect_parity_of_numbers<TypeParam>(601, lines);
  }
}

TYPED_TEST(NumberKernels, SelectKeepsTheHitsInOrder) {
  const auto queries = varied_keys<TypeParam>(601);
  const Filter cpu = Filter::from_keys(on_host(std::span(queries).first(60)));
  std::vector<TypeParam> hits;
  for (const uint64_t i : cpu.indices(on_host(queries))) hits.push_back(queries[i]);
  const auto selected = DeviceFilter(cpu).select(on_device(queries)).to_host();
  // As bytes, since some are NaN.
  EXPECT_TRUE(
      std::ranges::equal(std::as_bytes(std::span(selected)), std::as_bytes(std::span(hits))));
}

TEST_F(Kernels, MatchTheCpuAtEveryTailLength) {
  for (size_t count = 0; count <= 66; ++count) {
    expect_parity_of_numbers<uint64_t>(count, 1 + count % kMaxLinesPerKey);
  }
  for (const size_t count : {255, 256, 257, 511, 513}) expect_parity_of_numbers<uint64_t>(count, 2);
}

TEST_F(Kernels, MatchTheCpuOnABatchLargerThanTheGrid) {
  // The grid has 16,384 threads for each multiprocessor.
  expect_parity_of_numbers<uint64_t>(size_t{40'003} * cuda::device_info().multiprocessors, 2);
}

template <class Offset>
void expect_parity_of_strings(const std::vector<std::string>& strings, uint32_t lines_per_key) {
  const Packed<Offset> packed(strings);
  const auto offsets = on_device(packed.offsets);
  const auto bytes = on_device(packed.bytes);
  const size_t skipped = strings.size() / 2;  // So that the keys' first offset is not 0.
  const DeviceSpan later_offsets(offsets.data().get() + skipped, offsets.size() - skipped);
  expect_parity(shape_for(skipped, lines_per_key), std::span(strings).subspan(skipped),
                DeviceKeys::packed(later_offsets, bytes), strings,
                DeviceKeys::packed(offsets, bytes));
}

TEST_F(Kernels, MatchTheCpuOnStrings) {
  for (uint32_t lines = 1; lines <= kMaxLinesPerKey; ++lines) {
    expect_parity_of_strings<int32_t>(varied_keys<std::string>(333), lines);
    expect_parity_of_strings<uint64_t>(varied_keys<std::string>(95, 2), lines);
  }
  expect_parity_of_strings<int32_t>(std::vector<std::string>(5), 1);  // No bytes at all.
}

TEST_F(Kernels, HashStringsOfEveryLengthAsTheCpuDoes) {
  const std::vector<uint64_t> noise = random_keys(1024);
  std::vector<std::string> strings;
  for (size_t size = 0; size <= 4096; ++size) {
    strings.emplace_back(reinterpret_cast<const char*>(noise.data()) + size, size);
  }
  const Packed<uint32_t> packed(strings);
  for (const uint64_t seed : {uint64_t{0}, noise[0]}) {
    Filter cpu({.capacity = strings.size(), .seed = seed});
    DeviceFilter gpu(cpu);
    cpu.add(strings);
    gpu.add(DeviceKeys::packed(on_device(packed.offsets), on_device(packed.bytes).data()));
    expect_same_filter(gpu, cpu);
  }
}

TEST_F(Kernels, TakeHashes) {
  const Shape shape = shape_for(200, 3);
  const std::vector<uint64_t> hashes = random_keys(401);
  const std::span<const uint64_t> some = std::span(hashes).first(200);
  expect_parity(shape, Keys::hashed(some, shape.seed, KeyKind::kBytes),
                DeviceKeys::hashed(on_device(some).data(), shape.seed, KeyKind::kBytes),
                Keys::hashed(hashes, shape.seed, KeyKind::kBytes),
                DeviceKeys::hashed(on_device(hashes).data(), shape.seed, KeyKind::kBytes));
}

TEST_F(Kernels, NeitherAddNorFindNulls) {
  const std::vector<uint64_t> keys = random_keys(299);
  const auto device_keys = on_device(keys);
  for (const size_t first_bit : {0, 5, 69}) {
    const auto validity = random_validity(first_bit + keys.size());
    const auto device_validity = on_device(validity);
    const Keys some = Keys(keys).with_validity(validity, first_bit);
    const DeviceKeys device_some =
        DeviceKeys(device_keys).with_validity(device_validity, first_bit);
    expect_parity(shape_for(keys.size(), 2), some, device_some, keys, device_keys);
    expect_parity(shape_for(keys.size(), 2), keys, device_keys, some, device_some);
  }
}

TEST_F(Kernels, TouchNothingAroundUnalignedArrays) {
  const std::vector<uint8_t> keys = varied_keys<uint8_t>(44);
  const Filter cpu = Filter::from_keys(on_host(std::span(keys).first(20)));
  const auto device_keys = on_device(keys);
  auto room = room_for(8);
  DeviceFilter(cpu).contains_bitmap(DeviceSpan(device_keys.data().get() + 1, 43),
                                    {room.data().get() + 1, 7});
  std::vector<uint8_t> expected = bitmap_of(cpu, on_host(std::span(keys).subspan(1)));
  expected.insert(expected.begin(), 0xa5);
  expected.push_back(0xa5);
  EXPECT_EQ(room.to_host(), expected);
}

}  // namespace
}  // namespace bloomline::test
