#include "tests/cuda/support.h"

#include <random>

namespace bloomline::test {

void OnTheDevice::SetUp() {
  try {
    cuda::device_info();
  } catch (const cuda::DeviceError& error) {
    ASSERT_EQ(std::getenv("BLOOMLINE_REQUIRE_GPU"), nullptr) << error.what();
    GTEST_SKIP() << error.what();
  }
}

std::vector<uint8_t> random_validity(size_t bits) {
  std::mt19937 random(bits);
  std::vector<uint8_t> bitmap((bits + 7) / 8);
  for (uint8_t& byte : bitmap) {
    const auto draw = random();
    byte = static_cast<uint8_t>(draw | draw >> 8);
  }
  return bitmap;
}

void expect_same_filter(const DeviceFilter& actual, const Filter& expected) {
  const Filter copy = actual.to_filter();
  EXPECT_TRUE(copy == expected) << "the lines differ";
  EXPECT_TRUE(copy.key_type() == expected.key_type()) << to_string(copy.key_type());
  EXPECT_TRUE(copy.parameters() == expected.parameters());
}

void expect_same_answers(const DeviceFilter& actual, const DeviceKeys& device_keys,
                         const Filter& expected, const Keys& keys) {
  EXPECT_EQ(flags_of(actual, device_keys), flags_of(expected, keys));
  EXPECT_EQ(bitmap_of(actual, device_keys), bitmap_of(expected, keys));
  EXPECT_EQ(actual.count(device_keys), expected.count(keys));
  EXPECT_EQ(actual.indices(device_keys).to_host(), expected.indices(keys));
}

void expect_same_answers(const DeviceFilter& actual, const Filter& expected, const Keys& keys) {
  EXPECT_EQ(flags_of(actual, keys), flags_of(expected, keys));
  EXPECT_EQ(bitmap_of(actual, keys), bitmap_of(expected, keys));
  EXPECT_EQ(actual.count(keys), expected.count(keys));
  EXPECT_EQ(actual.indices(keys), expected.indices(keys));
}

}  // namespace bloomline::test
