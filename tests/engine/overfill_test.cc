#include "tests/support/fixtures.h"
#include "tests/support/keys.h"

namespace bloomline::test {
namespace {

template <class Call>
OverfillError overfill_of(const Call& call) {
  try {
    call();
  } catch (const OverfillError& error) {
    return error;
  }
  throw std::logic_error("the call did not overfill");
}

TEST(Overfill, IsReportedAndLosesNoKey) {
  const std::vector<uint64_t> keys = random_keys(100'000);
  Filter filter({.capacity = 1000});
  const OverfillError error = overfill_of([&] { filter.add(keys); });
  EXPECT_TRUE(error.saturated());
  EXPECT_THAT(error.what(), testing::HasSubstr("capacity of at least"));
  EXPECT_GT(error.needed_capacity(), 5000);
  EXPECT_LE(error.needed_capacity(), keys.size());
  EXPECT_EQ(filter.count(keys), keys.size());
}

TEST(Overfill, NamesACapacityThatIsEnough) {
  const std::vector<uint64_t> keys = random_keys(20'000);
  Filter filter({.capacity = 10'000});
  const OverfillError error = overfill_of([&] { filter.add(keys); });
  EXPECT_FALSE(error.saturated());
  EXPECT_GE(error.needed_capacity(), 20'000);
  EXPECT_LE(error.needed_capacity(), 21'000);
}

TEST(Overfill, FiresAtTwiceTheErrorRateWhenKeysComeOneByOne) {
  for (const double fpr : {0.9, 0.2, 1e-2, 1e-6, 1e-9}) {
    Filter filter({.capacity = 100'000, .fpr = fpr});
    uint64_t key = 0;
    overfill_of([&] {
      while (key < 1'000'000) filter.add(++key);
    });
    EXPECT_GT(key, 100'000);
    EXPECT_GT(filter.fill().fpr, overfill_fpr(fpr));
    EXPECT_LT(filter.fill().fpr, overfill_fpr(fpr) * 1.05);
    EXPECT_THROW(filter.add(++key), OverfillError) << "it must go on firing";
    EXPECT_TRUE(filter.contains(key));
  }
}

TEST(Overfill, FiresWhenKeysComeThreeAtATimeAndKeepsAllThree) {
  Filter filter({.capacity = 1000});
  std::array<uint64_t, 3> keys{};
  const auto add_many = [&] {
    for (uint64_t i = 0; i < 3000; i += 3) filter.add(keys = {i, i + 1, i + 2});
  };
  EXPECT_THROW(add_many(), OverfillError);
  EXPECT_EQ(filter.count(keys), 3);
}

TEST(Overfill, NeverFiresWithinCapacityHoweverOftenKeysRepeat) {
  for (const double fpr : {0.99, 0.5, 0.1, 1e-2, 1e-4, 1e-6, 1e-12}) {
    for (const size_t capacity : {1, 2, 3, 10, 30, 50, 51, 100, 150, 400, 1000, 3000}) {
      const Filter empty({.capacity = capacity, .fpr = fpr});
      for (uint64_t seed = 0; seed < 100; ++seed) {
        const std::vector<uint64_t> keys = random_keys(capacity, seed);
        Filter filter = Filter::like(empty);
        for (int pass = 0; pass < 3; ++pass) ASSERT_NO_THROW(filter.add(keys));
        ASSERT_NO_THROW(filter |= filter);
      }
    }
  }
}

TEST(Overfill, IsNotHiddenByACapacityThatTheShapeLacks) {
  Filter filter = Filter::like(Parameters{.shape = {}, .capacity = 1'000'000});
  EXPECT_THROW(filter.add(random_keys(1000)), OverfillError);
}

TEST(Overfill, CanBeAllowed) {
  Filter filter({.capacity = 100});
  filter.add(random_keys(1000), {.allow_overfill = true});
  filter.add(1, {.allow_overfill = true});
  EXPECT_GT(filter.fill().fpr, 0.02);
  EXPECT_THROW(filter.add(2), OverfillError);
  filter.clear();
  EXPECT_NO_THROW(filter.add(3));
}

TEST(Overfill, IsCheckedAfterAUnionAndAfterLoading) {
  Filter left = Filter::from_keys(random_keys(10'000, 1));
  const Filter right = Filter::from_keys(random_keys(10'000, 2));
  Filter loaded = Filter::from_bytes(left.to_bytes());
  EXPECT_THROW(loaded.add(random_keys(3000, 3)), OverfillError);

  EXPECT_THROW(left |= right, OverfillError);
  EXPECT_EQ(left.count(random_keys(10'000, 2)), 10'000);
  left &= right;
  EXPECT_NO_THROW(left.add(1));
}

TEST(Overfill, CostsNothingWithinCapacityAndLittleAfter) {
  const Parameters parameters = choose_parameters({.capacity = 1'000'000});
  const uint64_t bits_at_capacity = most_bits_set(parameters.shape, 1e6);
  Ledger ledger(parameters);
  int measurements = 0;
  const auto add_repeats = [&](int count) {
    for (int i = 0; i < count; ++i) {
      ledger.record_adds(1, false, [&] { return ++measurements, bits_at_capacity; });
    }
  };
  add_repeats(1'000'000);
  EXPECT_EQ(measurements, 0);
  add_repeats(1'000'000);
  EXPECT_THAT(measurements, testing::AllOf(testing::Ge(1), testing::Le(15)));
}

}  // namespace
}  // namespace bloomline::test
