#include <cmath>

#include "tests/support/fixtures.h"
#include "tests/support/keys.h"

namespace bloomline::test {
namespace {

double bits_per_key(const Parameters& parameters) {
  return 8.0 * static_cast<double>(size_in_bytes(parameters.shape)) /
         static_cast<double>(parameters.capacity);
}

TEST(Model, AgreesWithThePoissonSumAtEveryLoad) {
  for (const double load : {0.01, 1.0, 9.99, 10.01, 50.0, 400.0}) {
    double sum = 0;
    for (int n = 1; n < 2000; ++n) {
      const double chance = std::exp(n * std::log(load) - load - std::lgamma(n + 1));
      sum += chance * std::pow(1 - std::pow(63.0 / 64, n), 8);
    }
    EXPECT_NEAR(expected_fpr({0, 100, 1}, 100 * load) / sum, 1, 1e-2 / load / 100) << load;
  }
}

TEST(Sizing, GivesTheDocumentedBitsAndLinesPerKey) {
  struct Row {
    double fpr;
    double bits;
    uint32_t lines_per_key;
  };
  for (const Row row : {Row{1e-2, 10.1, 1}, Row{1e-3, 15.7, 1}, Row{1e-4, 23.6, 1},
                        Row{1e-5, 25.4, 2}, Row{1e-6, 31.4, 2}, Row{1e-9, 47.2, 3}}) {
    const Parameters parameters = choose_parameters({.capacity = 10'000'000, .fpr = row.fpr});
    EXPECT_NEAR(bits_per_key(parameters), row.bits, 0.06) << row.fpr;
    EXPECT_EQ(parameters.shape.lines_per_key, row.lines_per_key) << row.fpr;

    Shape smaller = parameters.shape;
    --smaller.line_count;
    EXPECT_LE(expected_fpr(parameters.shape, 1e7), row.fpr);
    EXPECT_GT(expected_fpr(smaller, 1e7), row.fpr);
  }
}

TEST(Sizing, GivesTheTrueSizeOfAHugeFilterOrRefuses) {
  const Parameters huge = choose_parameters({.capacity = 10'000'000'000, .fpr = 1e-9});
  EXPECT_GT(size_in_bytes(huge.shape), 59e9);
  EXPECT_LE(expected_fpr(huge.shape, 1e10), 1e-9);
  EXPECT_THAT([] { Filter({.capacity = 1'000'000'000'000'000'000}); },
              throws<ArgumentError>("capacity", "256 GiB"));
  EXPECT_THAT([] { Filter({.capacity = UINT64_MAX}); }, throws<ArgumentError>("256 GiB"));
  EXPECT_THAT([] { Filter({.capacity = 1'000'000'000, .fpr = 1e-12}); },
              throws<ArgumentError>("64-bit hashes"));
}

TEST(Sizing, NamesAParameterThatIsOutOfRange) {
  for (const double fpr : {0.0, 1.0, 5.0, -1.0, std::nan("")}) {
    EXPECT_THAT([&] { Filter({.capacity = 10, .fpr = fpr}); }, throws<ArgumentError>("fpr must"));
    EXPECT_THAT([&] { Builder{fpr}; }, throws<ArgumentError>("fpr must"));
  }
  EXPECT_THAT([] { Filter({.fpr = 0.1}); }, throws<ArgumentError>("capacity"));
  EXPECT_THAT([] { Filter({.max_bytes = 63}); }, throws<ArgumentError>("max_bytes"));
  EXPECT_THAT([] { filter_of_shape({0, 0, 1}); }, throws<ArgumentError>("line_count"));
  EXPECT_THAT([] { filter_of_shape({0, 1, 5}); }, throws<ArgumentError>("lines_per_key"));
}

TEST(Sizing, DegenerateSizesWork) {
  Filter loose({.capacity = 3, .fpr = 0.99});
  loose.add(std::array{1, 2, 3});
  EXPECT_EQ(loose.count(std::array{1, 2, 3}), 3);

  const Filter empty = Filter::from_keys(std::vector<int>());
  EXPECT_FALSE(empty.contains(1));
  EXPECT_FALSE(empty.contains("a"));
  EXPECT_EQ(empty.fill().keys, 0);
}

TEST(Sizing, ABudgetAndAnErrorRateGiveTheLargestCapacity) {
  for (const double fpr : {1e-2, 1e-6}) {
    const Parameters wanted = choose_parameters({.capacity = 1'000'000, .fpr = fpr});
    const Parameters got =
        choose_parameters({.fpr = fpr, .max_bytes = size_in_bytes(wanted.shape) + 63});
    EXPECT_EQ(got.shape, wanted.shape);
    EXPECT_GE(got.capacity, 1'000'000);
    EXPECT_LE(got.capacity, 1'000'100);
  }
}

TEST(Sizing, ABudgetAndACapacityGiveTheLowestErrorRate) {
  for (const double fpr : {1e-2, 1e-6, 1e-9}) {
    const Parameters wanted = choose_parameters({.capacity = 1'000'000, .fpr = fpr});
    const Parameters got =
        choose_parameters({.capacity = 1'000'000, .max_bytes = size_in_bytes(wanted.shape)});
    EXPECT_EQ(got.shape.line_count, wanted.shape.line_count);
    EXPECT_LE(got.fpr, fpr);
    EXPECT_NEAR(expected_fpr(got.shape, 1e6) / got.fpr, 1, 1e-9);
  }
  EXPECT_THAT([] { Filter({.capacity = 1'000'000, .max_bytes = 64}); },
              throws<ArgumentError>("raise max_bytes"));
}

TEST(Sizing, ABudgetBoundsAFullyStatedFilter) {
  EXPECT_THAT([] { Filter({.capacity = 1'000'000, .fpr = 0.01, .max_bytes = 1'000'000}); },
              throws<ArgumentError>("max_bytes is 1000000"));
  // One line for each key would take 2.95 MB, and two fit.
  const Filter tight({.capacity = 1'000'000, .fpr = 1e-4, .max_bytes = 2'700'000});
  EXPECT_EQ(tight.shape().lines_per_key, 2);
  EXPECT_LE(tight.size_bytes(), 2'700'000);
}

}  // namespace
}  // namespace bloomline::test
