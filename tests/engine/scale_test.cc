// Sizes past 32 bits. These take up to 9 GB of memory and 5 GB of disk.
#include "tests/support/fixtures.h"
#include "tests/support/keys.h"

namespace bloomline::test {
namespace {

TEST(Scale, AFilterOver4GiBFillsEvenlyAndIsSavedAndLoaded) {
  const ScratchFolder folder;
  const std::vector<uint64_t> keys = random_keys(20'000'000);
  Filter filter = filter_of_shape({0, (1 << 26) + 3'000'001, 2});
  filter.add(keys);
  expect_even_fill(filter, keys.size());
  filter.save(folder / "large.bloom");
  for (const auto open : {Filter::load, Filter::map}) {
    const Filter back = open(folder / "large.bloom");
    EXPECT_EQ(back, filter);
    EXPECT_EQ(back.count(keys), keys.size());
  }
}

TEST(Scale, ABillionSequentialKeysHaveTheErrorRateAskedFor) {
  constexpr uint64_t kKeys = 1'000'000'000;
  const auto identity = [](uint64_t i) { return i; };
  const Sequence present(identity, 0);
  const Sequence absent(identity, kKeys);
  const Filter filter = Filter::from_keys(Keys(present, kKeys));
  EXPECT_EQ(filter.count(Keys(present, kKeys)), kKeys);
  // Sampling noise is 0.03% of the rate, and that of the fill is less.
  EXPECT_NEAR(static_cast<double>(filter.count(Keys(absent, kKeys))) / kKeys, 0.01, 0.00002);
}

TEST(Scale, ABatchOfOver2To32KeysIsAnsweredToItsEnd) {
  constexpr size_t kPast = (size_t{1} << 32) + 5;
  const Memory memory(kPast + 100);
  const std::span keys = memory.as<uint8_t>();
  keys[7] = 1;
  keys[kPast] = 1;
  keys.back() = 2;

  Filter filter({.capacity = 100, .fpr = 1e-4});
  filter.add(1);
  EXPECT_THAT(filter.indices(Keys::numbers(keys)), testing::ElementsAre(7, kPast));
  filter.add(Keys::numbers(keys));
  EXPECT_TRUE(filter.contains(2));

  const Memory flags(keys.size());
  EXPECT_EQ(filter.contains(Keys::numbers(keys), flags.as<bool>()), keys.size());
  EXPECT_TRUE(flags.as<bool>().back());
}

}  // namespace
}  // namespace bloomline::test
