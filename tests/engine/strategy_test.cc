// Every strategy, forced on small inputs, gives the specification's bits and answers.
#include <sys/wait.h>
#include <unistd.h>

#include <numeric>
#include <thread>

#include "cpu/strategies.h"
#include "tests/support/fixtures.h"
#include "tests/support/keys.h"

namespace bloomline::test {
namespace {

using bloomline::Answers;
using cpu::Operation;
using cpu::Plan;
using cpu::Strategy;

class Strategies : public OnEveryTarget {};
BLOOMLINE_ON_EVERY_TARGET(Strategies);

std::vector<Plan> plans(Operation operation) {
  std::vector<Plan> plans;
  for (const unsigned threads : {1, 2, 3, 7}) {
    plans.push_back({Strategy::kDirect, threads, threads % 4, 192});
    if (operation == Operation::kAdd) {
      plans.push_back({Strategy::kDivided, threads, threads % 4, 192});
      plans.push_back({Strategy::kCopied, threads, threads % 4, 192});
    }
    if (operation == Operation::kContains) plans.push_back({Strategy::kStaged, threads, 3, 4160});
    plans.push_back({Strategy::kPartitioned, threads, 0, 3008, 2});  // Many slices and rounds.
    plans.push_back({Strategy::kPartitioned, threads, 0, 8192, 9});  // Few slices, of unequal size.
  }
  plans.push_back({.lookahead = 0});
  return plans;
}

// Adds the keys, or asks a filter that holds every third, under each plan.
template <class T>
void expect_reference(Operation operation, const Shape& shape, const std::vector<T>& values,
                      std::span<const uint8_t> validity) {
  Filter start = filter_of_shape(shape);
  Reference reference(shape);
  for (size_t i = 0; i < values.size(); i += 3) start.add(values[i]), reference.add(values[i]);

  std::vector<uint8_t> expected(values.size());
  for (size_t i = 0; i < values.size(); ++i) {
    if (!validity.empty() && !bit_at(validity, i)) continue;
    expected[i] = operation == Operation::kContains
                      ? reference.contains(values[i])
                      : reference.add(values[i]) && operation == Operation::kAddNew;
  }

  const Keys keys = validity.empty() ? Keys(values) : Keys(values).with_validity(validity);
  for (const Plan& plan : plans(operation)) {
    SCOPED_TRACE(testing::Message()
                 << "strategy " << static_cast<int>(plan.strategy) << ", threads " << plan.threads
                 << ", block " << plan.block_keys);
    Storage storage = start.storage();
    std::vector<uint8_t> flags(values.size(), operation == Operation::kAdd ? 0 : 0xab);
    const cpu::Job job{operation, storage.writable_lines().data(), shape, &keys,
                       Answers{Answers::Form::kFlags, flags.data()}};
    ASSERT_EQ(cpu::run(job, plan), std::ranges::count(expected, 1));
    ASSERT_TRUE(reference.has_lines(storage.lines()));
    ASSERT_EQ(flags, expected);
  }
}

template <class T>
void expect_reference(const Shape& shape, const std::vector<T>& values,
                      std::span<const uint8_t> validity = {}) {
  for (const auto operation : {Operation::kAdd, Operation::kContains, Operation::kAddNew}) {
    SCOPED_TRACE(testing::Message() << "operation " << static_cast<int>(operation));
    expect_reference(operation, shape, values, validity);
  }
}

TEST_P(Strategies, AgreeOnRandomKeys) {
  for (uint32_t r = 1; r <= kMaxLinesPerKey; ++r) {
    expect_reference({1, 1021, r}, random_keys(25'013, r));
  }
  expect_reference({1, 1024, 1}, random_keys(1 << 14));
}

TEST_P(Strategies, AgreeOnKeysThatAreHashedThroughABuffer) {
  const std::vector<uint64_t> wide = random_keys(15'999);
  const std::vector<uint32_t> keys(wide.begin(), wide.end());
  expect_reference({0, 999, 1}, keys);
  expect_reference({0, 999, 2}, keys, varied_keys<uint8_t>(2000));
}

TEST_P(Strategies, AgreeOnDoublesThatAreMostlyEverydayOnes) {
  std::vector<double> keys(4001);
  for (size_t i = 0; i < keys.size(); ++i) keys[i] = (static_cast<double>(i) - 2000) / 4;
  size_t place = 0;
  for (const double rare : boundary_floats<double>()) keys[place += 37] = rare;
  expect_reference({3, 999, 2}, keys);
}

TEST_P(Strategies, AgreeOnTinyBatchesAndFilters) {
  for (const size_t size : {0, 1, 64, 65}) expect_reference({0, 1, 2}, random_keys(size));
}

// The pipeline fills with `lookahead` chunks, then moves by blocks of 1024 keys or by 128 buffered.
TEST_P(Strategies, AgreeAtEachBorderOfThePipeline) {
  for (const size_t lead : {64, 128, 192}) {
    for (const size_t border : {lead, lead + 128, 1024UL, lead + 1024}) {
      for (const int past : {-8, -1, 0, 1, 8}) {
        SCOPED_TRACE(testing::Message() << border + past << " keys");
        expect_reference({0, 61, 1}, random_keys(border + past));
      }
    }
  }
}

TEST_P(Strategies, NoticeALargeFloatAnywhereButUnderANull) {
  constexpr size_t kSize = 7001;
  for (const size_t place : {0UL, 191UL, 3008UL, kSize - 1}) {
    std::vector<double> floats(kSize);
    std::iota(floats.begin(), floats.end(), 0.5);
    floats[place] = 0x1p60;
    std::vector<uint8_t> validity(divide_up(kSize, 8), 0xff);
    validity[place / 8] ^= 1 << (place % 8);

    for (const Keys& keys : {Keys(floats), Keys(floats).with_validity(validity)}) {
      for (const Plan& plan : plans(Operation::kAdd)) {
        std::vector<Line> lines(1000);
        std::atomic<bool> saw = false;
        cpu::run({Operation::kAdd, lines.data(), {0, 1000, 1}, &keys, {}, &saw}, plan);
        ASSERT_EQ(saw, !keys.has_validity()) << place;
      }
    }
  }
}

TEST_P(Strategies, AgreeOnNulls) {
  std::vector<uint8_t> validity = varied_keys<uint8_t>(2000);
  std::fill(validity.begin() + 100, validity.begin() + 900, 0);
  std::fill(validity.begin() + 1000, validity.begin() + 1200, 0xff);
  for (const uint32_t r : {1, 3}) expect_reference({0, 999, r}, random_keys(15'999), validity);
}

TEST_P(Strategies, ReportARepeatedKeyAsNewOnlyAtItsFirstPlace) {
  std::vector<uint64_t> keys(1 << 14, 42);
  for (uint32_t r = 1; r <= kMaxLinesPerKey; ++r) expect_reference({0, 1000, r}, keys);
  for (size_t i = 0; i < keys.size(); ++i) keys[i] = i % 3 == 0 ? 0 : i % 1000;
  expect_reference({0, 1000, 2}, keys);
}

TEST_P(Strategies, AgreeWhenABucketRunsFullLateInABlock) {
  for (const size_t start : {2000, 5000, 15'000}) {
    std::vector<uint64_t> keys = random_keys(40'000);
    for (size_t i = start; i < keys.size(); i += 40) keys[i] = 42;
    expect_reference({0, 1000, 1}, keys);
  }
}

TEST_P(Strategies, AgreeWhenAllLinesFallInOneSlice) {
  for (const uint32_t r : {1, 2}) {
    const Shape shape{0, 1000, r};
    std::vector<uint64_t> crowded;
    for (uint64_t key = 0; crowded.size() < 50; ++key) {
      const auto in_last_slice = [&](unsigned nth) {
        return spec::line_index(spec::line_hash(spec::hash(key, 0), nth), shape.line_count) >= 996;
      };
      if (in_last_slice(0) && in_last_slice(r - 1)) crowded.push_back(key);
    }
    std::vector<uint64_t> keys(5000);
    for (size_t i = 0; i < keys.size(); ++i) keys[i] = crowded[i % crowded.size()];
    expect_reference(shape, keys);
  }
}

TEST_P(Strategies, AgreeOnStringsAndBitmaps) {
  const std::vector<std::string> strings = varied_keys<std::string>(9001);
  const Keys added = std::span(strings).first(4000);
  const Keys queries(strings);
  Filter expected = filter_of_shape({2, 777, 2});
  expected.add(added);
  std::vector<uint8_t> expected_bitmap(divide_up(strings.size(), 8));
  expected.contains_bitmap(queries, expected_bitmap);

  for (const Plan& plan : plans(Operation::kAdd)) {
    Storage storage{Ledger(expected.parameters())};
    Line* lines = storage.writable_lines().data();
    cpu::run({Operation::kAdd, lines, expected.shape(), &added, {}}, plan);
    if (plan.strategy != Strategy::kDivided && plan.strategy != Strategy::kCopied) {
      std::vector<uint8_t> bitmap(expected_bitmap.size(), 0xab);
      const Answers answers{Answers::Form::kBitmap, bitmap.data()};
      cpu::run({Operation::kContains, lines, expected.shape(), &queries, answers}, plan);
      ASSERT_EQ(bitmap, expected_bitmap);
    }
    ASSERT_EQ(Filter::from_storage(std::move(storage)), expected);
  }
}

// For planning batches of any size.
auto drawn_from(uint64_t distinct_keys) {
  return Sequence([=](uint64_t i) { return spec::mix(i) % distinct_keys; }, 0);
}

constexpr Caches kCaches{.level2_bytes = 1 << 20, .level3_bytes = 32 << 20};

TEST(Planning, StaysWithinTheScratchLimitAndTheThreadLimit) {
  const auto source = drawn_from(UINT64_MAX);
  for (const uint32_t lines : {1U, 1000U, 200'000U, 1U << 20, 6'000'000U, 1U << 27, UINT32_MAX}) {
    for (const size_t size : {1UL << 14, 3'000'001UL, 1UL << 27, 1UL << 36}) {
      const Keys keys(source, size);
      for (const auto operation : {Operation::kAdd, Operation::kContains, Operation::kAddNew}) {
        for (const unsigned threads : {1, 2, 256}) {
          const cpu::Job job{operation, nullptr, {0, lines, threads == 2 ? 1U : 4U}, &keys, {}};
          const Plan plan = cpu::choose_plan(job, threads, kCaches);
          ASSERT_LE(cpu::scratch_bytes(job, plan), std::max(uint64_t{lines} * 64, 64UL << 20));
          ASSERT_LE(plan.threads, threads);
          ASSERT_EQ(plan.block_keys % cpu::kChunk, 0);
          if (plan.strategy != Strategy::kPartitioned) continue;
          ASSERT_LE(cpu::BucketSizes(job, plan).slice_count, 256);
        }
      }
    }
  }
}

TEST(Planning, PartitionsOnlyALargeBatchOfSpreadKeysForALargeFilter) {
  const auto plan = [](uint32_t lines, size_t size, uint64_t distinct) {
    const auto source = drawn_from(distinct);
    const Keys keys(source, size);
    return cpu::choose_plan({Operation::kAdd, nullptr, {0, lines, 1}, &keys, {}}, 1, kCaches);
  };
  EXPECT_EQ(plan(6'000'000, 100'000'000, UINT64_MAX).strategy, Strategy::kPartitioned);
  EXPECT_EQ(plan(6'000'000, 100'000, UINT64_MAX).strategy, Strategy::kDirect);
  EXPECT_EQ(plan(2000, 100'000'000, UINT64_MAX).strategy, Strategy::kDirect);
  EXPECT_EQ(plan(6'000'000, 100'000'000, 1).strategy, Strategy::kDirect);
  EXPECT_EQ(plan(6'000'000, 100'000'000, 50'000).strategy, Strategy::kDirect);
}

TEST(Planning, ProbesInStagesOnlyWhereKeysHaveSeveralLinesAndEnoughAreAbsent) {
  const auto source = drawn_from(UINT64_MAX);
  const Keys keys(source, 1'000'000);
  const auto strategy = [&](uint32_t lines, uint32_t lines_per_key, double hit_rate) {
    const cpu::Job job{Operation::kContains, nullptr, {0, lines, lines_per_key}, &keys, {}};
    return cpu::choose_plan(job, 1, kCaches, hit_rate).strategy;
  };
  EXPECT_EQ(strategy(6'000'000, 3, 0), Strategy::kStaged);
  EXPECT_NE(strategy(6'000'000, 3, 1), Strategy::kStaged);
  EXPECT_NE(strategy(6'000'000, 1, 0), Strategy::kStaged);
  EXPECT_NE(strategy(2000, 2, 0.5), Strategy::kStaged);
}

TEST(Planning, CopiesOnlyASmallFilterThatGetsManyKeys) {
  const std::vector<uint64_t> integers = random_keys(2'000'000);
  const auto strategy = [&](uint32_t lines, size_t size) {
    const Keys keys = std::span(integers).first(size);
    return cpu::choose_plan({Operation::kAdd, nullptr, {0, lines, 1}, &keys, {}}, 2, kCaches)
        .strategy;
  };
  EXPECT_EQ(strategy(40'000, 2'000'000), Strategy::kCopied);
  EXPECT_NE(strategy(200'000, 500'000), Strategy::kCopied);
  EXPECT_NE(strategy(6'000'000, 2'000'000), Strategy::kCopied);
}

TEST(Planning, UsesAllOfManyCoresForALargeBatchAndFewForASmallOne) {
  const std::vector<uint64_t> integers = random_keys(200'000);
  const auto source = drawn_from(UINT64_MAX);
  const Keys large(source, 1'000'000'000);
  const Keys small = integers;
  for (const unsigned cores : {16, 64}) {
    for (const auto operation : {Operation::kAdd, Operation::kContains, Operation::kAddNew}) {
      for (const uint32_t lines : {200'000U, 6'000'000U, 1U << 27}) {
        const auto plan = [&](const Keys& keys) {
          return cpu::choose_plan({operation, nullptr, {0, lines, 1}, &keys, {}}, cores, kCaches);
        };
        EXPECT_EQ(plan(large).threads, cores) << lines;
        EXPECT_NE(plan(large).strategy, Strategy::kDivided) << lines;  // It stops scaling.
        EXPECT_LE(plan(small).threads, 4) << lines;
      }
    }
  }
}

TEST(Threads, EveryCountGivesTheSameBitsAndAnswers) {
  const std::vector<uint64_t> keys = random_keys(2'000'003);
  const std::span added = std::span(keys).first(keys.size() / 2);
  const Filter expected = Filter::from_keys(added, 0.01, {.threads = 1});
  const std::vector<uint64_t> hits = expected.indices(keys, {.threads = 1});
  for (const unsigned threads : {0, 2, 3, 4, 5, 16}) {
    const Filter filter = Filter::from_keys(added, 0.01, {.threads = threads});
    EXPECT_EQ(filter, expected);
    EXPECT_TRUE(filter.indices(keys, {.threads = threads}) == hits);
  }
}

TEST(Threads, ManyMayReadAtOnce) {
  const std::vector<uint64_t> keys = random_keys(500'000);
  const Filter filter = Filter::from_keys(keys);
  std::vector<std::jthread> readers;
  for (int i = 0; i < 4; ++i) {
    readers.emplace_back([&] { EXPECT_EQ(filter.count(keys), keys.size()); });
  }
}

TEST(Threads, WorkInAChildAfterFork) {
  const std::vector<uint64_t> keys = random_keys(1'000'000);
  const Filter filter = Filter::from_keys(keys, 0.01, {.threads = 2});
  EXPECT_EXIT(_exit(filter.count(keys, {.threads = 2}) == keys.size() ? 0 : 1),
              testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace bloomline::test
