// The measured error rate is the one asked for, whatever the keys look like.
#include <cmath>

#include "tests/support/fixtures.h"
#include "tests/support/keys.h"

namespace bloomline::test {
namespace {

// Fills a filter to capacity, and asks for as many other keys as give `hits_wanted` false hits.
template <class Make>
void expect_rate(double fpr, double hits_wanted, const Make& make, uint64_t seed = 0) {
  constexpr uint64_t kCapacity = 2'000'000;
  Filter filter({.capacity = kCapacity, .fpr = fpr, .seed = seed});
  const Sequence present(make, 0);
  const Sequence absent(make, kCapacity);
  filter.add(Keys(present, kCapacity));
  EXPECT_EQ(filter.count(Keys(present, kCapacity)), kCapacity) << "a false negative";

  const auto hits = filter.count(Keys(absent, static_cast<size_t>(hits_wanted / fpr)));
  // Sampling noise, and 1% for how this filter's lines happened to fill; four deviations.
  const double bound = 4 * std::sqrt(hits_wanted + std::pow(0.01 * hits_wanted, 2));
  EXPECT_NEAR(static_cast<double>(hits), hits_wanted, bound) << "at an fpr of " << fpr;
  EXPECT_NEAR(filter.fill().fpr / fpr, 1, 0.02);
  EXPECT_NEAR(filter.fill().keys / kCapacity, 1, 0.002);
}

template <class Make>
void expect_rate_of_random_keys(const Make& make) {
  expect_rate(1e-2, 40'000, make);
  expect_rate(1e-4, 1000, make, 1);
}

TEST(ErrorRate, IsTheOneAskedFor) {
  const auto scrambled = [](uint64_t i) { return spec::mix(i * spec::kGoldenStep + 1); };
  for (const double fpr : {0.5, 0.1, 1e-2, 1e-3}) expect_rate(fpr, 40'000, scrambled);
  expect_rate(1e-4, 4000, scrambled);
  expect_rate(1e-5, 1000, scrambled);
  expect_rate(1e-6, 300, scrambled);
}

TEST(ErrorRate, HoldsForSequentialKeys) {
  expect_rate_of_random_keys([](uint64_t i) { return i; });
  expect_rate(1e-5, 500, [](uint64_t i) { return i; });
}

TEST(ErrorRate, HoldsForStridedKeys) {
  for (const uint64_t stride :
       {3UL, 1000UL, 4096UL, 1'000'000'007UL, (1UL << 33) + 1, (1UL << 33) - 1}) {
    expect_rate_of_random_keys([=](uint64_t i) { return i * stride; });
  }
}

TEST(ErrorRate, HoldsWhenOnlyHighBitsDiffer) {
  for (const int shift : {32, 40})
    expect_rate_of_random_keys([=](uint64_t i) { return i << shift; });
}

TEST(ErrorRate, HoldsForFractions) {
  expect_rate_of_random_keys([](uint64_t i) { return static_cast<double>(i) / 100; });
}

TEST(ErrorRate, HoldsForStringsWithACommonPrefix) {
  expect_rate_of_random_keys([](uint64_t i) { return "key" + std::to_string(i); });
  expect_rate(1e-2, 40'000,
              [](uint64_t i) { return "https://example.org/catalogue/item/" + std::to_string(i); });
}

// Fills a filter with the even rows of some columns, and asks it for the odd ones.
template <class... MakeColumn>
void expect_rate_of_columns(Family family, const MakeColumn&... make) {
  constexpr int64_t kRows = 1'000'000;
  const auto hashes_of = [&](int64_t parity) {
    std::vector<std::vector<int64_t>> arrays(sizeof...(make));
    for (int64_t i = parity; i < 2 * kRows; i += 2) {
      auto array = arrays.begin();
      ((array++)->push_back(make(i)), ...);
    }
    std::vector<Keys> columns;
    for (const std::vector<int64_t>& array : arrays) {
      columns.push_back(family == Family::kNumbers
                            ? Keys(array)
                            : Keys::times(family, array, std::chrono::days(1)));
    }
    std::vector<uint64_t> hashes(kRows);
    hash_keys(Keys::compound(columns), 0, hashes);
    return hashes;
  };
  const Filter filter = Filter::from_keys(Keys::hashed(hashes_of(0), 0, KeyKind::kBytes));
  const size_t hits = filter.count(Keys::hashed(hashes_of(1), 0, KeyKind::kBytes));
  // Four deviations of the sampling noise and of the fill, as above.
  EXPECT_NEAR(static_cast<double>(hits), kRows / 100.0, 570);
}

TEST(ErrorRate, HoldsForWholeDaysInNanoseconds) {
  expect_rate_of_columns(Family::kTimestamps, [](int64_t i) { return i - 1'000'000; });
}

TEST(ErrorRate, HoldsForSmallPairsSwappedPairsAndTwins) {
  const auto same = [](int64_t i) { return i; };
  const auto high = [](int64_t i) { return i / 1000; };
  const auto low = [](int64_t i) { return i % 1000; };
  expect_rate_of_columns(Family::kNumbers, high, low);
  expect_rate_of_columns(Family::kTimestamps, low, high);
  expect_rate_of_columns(Family::kNumbers, same, same);
  expect_rate_of_columns(Family::kNumbers, same, [](int64_t i) { return i ^ 1; });
  expect_rate_of_columns(Family::kNumbers, same, [](int64_t i) { return -i; });
  expect_rate_of_columns(Family::kNumbers, low, low, high);
}

// In the largest filter, all keys of a line share the high half of their hash.
TEST(ErrorRate, HoldsWithinALineOfTheLargestFilter) {
  constexpr int kLoad = 40;
  constexpr int kLines = 20'000;
  constexpr int kQueries = 1000;
  std::mt19937_64 random(1);
  double hits = 0;
  for (int i = 0; i < kLines; ++i) {
    const uint64_t high = random() << 32;
    Line line{};
    for (int key = 0; key < kLoad; ++key) spec::add(&line, {}, high | random() >> 32);
    for (int key = 0; key < kQueries; ++key) {
      hits += spec::contains(&line, {}, high | random() >> 32) ? 1 : 0;
    }
  }
  const double expected = kLines * kQueries * std::pow(1 - std::pow(63.0 / 64, kLoad), 8);
  EXPECT_NEAR(hits / expected, 1, 0.02);
}

}  // namespace
}  // namespace bloomline::test
