#include "bloomline/builder.h"

#include <gtest/gtest.h>

#include <array>
#include <span>
#include <string_view>
#include <vector>

#include "bloomline/errors.h"
#include "tests/support/keys.h"

namespace bloomline::test {
namespace {

TEST(Builder, MergesWithOneThatGoesOnAdding) {
  const std::vector<uint64_t> keys = random_keys(60'000);
  // The smaller block is copied, and the larger is shared.
  for (const size_t merged : {100, 20'001}) {
    Builder source;
    source.add(std::span(keys).first(merged));
    Builder target;
    target.add(std::span(keys).subspan(merged, 1));
    target.merge(source);
    source.add(std::array{1, 2, 3});
    for (const uint64_t key : std::span(keys).subspan(merged + 1)) {
      target.add_hash(spec::hash(key, 0));
    }
    EXPECT_EQ(source.build().count(std::array{1, 2, 3}), 3);
    source.clear();
    EXPECT_EQ(target.build().to_bytes(), Filter::from_keys(keys).to_bytes());
  }
}

TEST(Builder, RefusesToMergeKeysThatCouldMiss) {
  Builder numbers;
  numbers.add(std::array{1});
  Builder strings;
  strings.add(std::array<std::string_view, 1>{"1"});
  EXPECT_THROW(numbers.merge(strings), KeyKindError);
  EXPECT_THROW(numbers.merge(Builder(kDefaultFpr, /*seed=*/1)), ArgumentError);
  EXPECT_THROW(numbers.merge(numbers), ArgumentError);
  EXPECT_EQ(numbers.size(), 1);
}

TEST(Builder, AddsAllItsKeysBeforeItReportsAnOverfill) {
  const std::vector<uint64_t> keys = random_keys(4000);
  Builder builder;
  for (size_t first = 0; first < keys.size(); first += 1000) {
    builder.add(std::span(keys).subspan(first, 1000));
  }
  Filter filter({.capacity = 500});
  EXPECT_THROW(builder.add_to(filter), OverfillError);
  EXPECT_EQ(filter.count(keys), keys.size());
}

}  // namespace
}  // namespace bloomline::test
