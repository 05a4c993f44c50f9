// What the CUDA tests share. It needs no CUDA header, so that one build of a test serves both the
// card and the stand-in.
#pragma once

#include <bloomline/cuda.h>

#include <atomic>
#include <cstdlib>
#include <memory>
#include <span>
#include <vector>

#include "tests/support/fixtures.h"
#include "tests/support/keys.h"

namespace bloomline::test {

using cuda::AddKernel;
using cuda::DeviceArray;
using cuda::DeviceFilter;
using cuda::DeviceKeys;
using cuda::DeviceSpan;
using cuda::QueryKernel;

/// Between them these use every kernel.
inline constexpr cuda::Tuning kTunings[] = {{AddKernel::kPlain, QueryKernel::kPlain},
                                            {AddKernel::kCooperative, QueryKernel::kTwoLanes},
                                            {AddKernel::kPartitioned, QueryKernel::kFourLanes}};

/// Skips where there is no card, or fails if BLOOMLINE_REQUIRE_GPU is set.
class OnTheDevice : public testing::Test {
 protected:
  void SetUp() override;
};

/// A stream that does not synchronise with the default one.
class TestStream {
 public:
  TestStream();
  TestStream(const TestStream&) = delete;
  TestStream& operator=(const TestStream&) = delete;
  ~TestStream();

  operator cuda::Stream() const { return stream_; }

  /// Holds back the work that follows for a moment, so that other streams can overtake it.
  void delay() const;
  /// Holds it back until `release`, which returns whether it is still held, as it is unless
  /// something waited for the stream.
  void hold();
  bool release();
  void finish() const;

 private:
  cuda::Stream stream_ = nullptr;
  std::atomic<bool> held_ = false;
};

/// Waits for every stream, unknown to any filter.
void finish_device();

/// A copy of `bytes` in pinned host memory.
std::shared_ptr<void> pinned_copy(std::span<const std::byte> bytes);

/// Copies to the device, from the host or from itself, and waits.
void overwrite(void* target, const void* source, size_t bytes);

template <class Range>
auto on_device(const Range& values, int device = cuda::kCurrentDevice) {
  return DeviceArray<std::ranges::range_value_t<Range>>::from_host(values, device);
}

/// Numbers of any type, or strings.
template <class Range>
Keys on_host(const Range& values) {
  if constexpr (Number<std::ranges::range_value_t<Range>>) {
    return Keys::numbers(values);
  } else {
    return values;
  }
}

/// Room for answers, filled with what no answer is.
inline DeviceArray<uint8_t> room_for(size_t bytes) {
  return on_device(std::vector<uint8_t>(bytes, 0xa5));
}

inline std::vector<uint8_t> flags_of(const auto& filter, const Keys& keys) {
  std::vector<uint8_t> flags(keys.size(), 0xa5);
  const size_t hits = filter.contains(keys, flags);
  EXPECT_EQ(hits, static_cast<size_t>(std::ranges::count(flags, 1)));
  return flags;
}

inline std::vector<uint8_t> bitmap_of(const auto& filter, const Keys& keys) {
  std::vector<uint8_t> bitmap((keys.size() + 7) / 8, 0xa5);
  filter.contains_bitmap(keys, bitmap);
  return bitmap;
}

inline std::vector<uint8_t> flags_of(const DeviceFilter& filter, const DeviceKeys& keys) {
  auto flags = room_for(keys.size());
  filter.contains(keys, flags);
  return flags.to_host();
}

inline std::vector<uint8_t> bitmap_of(const DeviceFilter& filter, const DeviceKeys& keys) {
  auto bitmap = room_for((keys.size() + 7) / 8);
  filter.contains_bitmap(keys, bitmap);
  return bitmap.to_host();
}

/// A validity bitmap with about a quarter of its bits clear.
std::vector<uint8_t> random_validity(size_t bits);

/// The lines, the key type and the parameters.
void expect_same_filter(const DeviceFilter& actual, const Filter& expected);

/// In every form that answers have.
void expect_same_answers(const DeviceFilter& actual, const DeviceKeys& device_keys,
                         const Filter& expected, const Keys& keys);
void expect_same_answers(const DeviceFilter& actual, const Filter& expected, const Keys& keys);

}  // namespace bloomline::test
