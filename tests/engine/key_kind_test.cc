// Equal values are one key, and keys that could silently miss are refused.
#include <cmath>

#include "tests/support/fixtures.h"
#include "tests/support/keys.h"

namespace bloomline::test {
namespace {

Filter filter_of(const Keys& keys) { return Filter::from_keys(keys, 1e-9); }

TEST(KeyKinds, IntegersMatchAcrossWidthsAndAsFloats) {
  const Filter filter = filter_of(std::array<int16_t, 2>{1, -1});
  EXPECT_EQ(filter.count(std::array<int64_t, 3>{1, -1, 65535}), 2);
  EXPECT_EQ(filter.count(std::array{1.0, -1.0, 1.5}), 2);
  EXPECT_TRUE(filter.contains(int8_t{-1}));
  EXPECT_TRUE(filter.contains(-1.0F));
  EXPECT_FALSE(filter.contains(uint8_t{255}));
}

TEST(KeyKinds, ZerosAreOneKeyAndSoAreNans) {
  const Filter filter = filter_of(std::array{0.0, std::nan("1")});
  EXPECT_EQ(filter.count(std::array{-0.0, -std::nan("77")}), 2);
  EXPECT_TRUE(filter.contains(std::nanf("")));
  EXPECT_TRUE(filter.contains(0));
  EXPECT_FALSE(filter.contains(HUGE_VAL));
}

TEST(KeyKinds, TextAndNumbersAreRefusedAgainstEachOther) {
  Filter text = filter_of(std::array<std::string_view, 1>{"1"});
  const Filter before = text;
  const auto refused = throws<KeyKindError>("text", "numbers");
  EXPECT_THAT([&] { return text.contains(1); }, refused);
  EXPECT_THAT([&] { return text.count(std::array{1.5}); }, refused);
  EXPECT_THAT([&] { text.add(std::array{1}); }, refused);
  EXPECT_THAT([&] { text.add(std::array<int64_t, 1>{1}); }, refused);
  EXPECT_THAT([&] { text |= filter_of(std::array{1}); }, refused);
  EXPECT_THAT([&] { return filter_of(std::array{1}).contains("1"); }, refused);
  EXPECT_EQ(text, before);
  EXPECT_EQ(text.key_kind(), KeyKind::kBytes);
}

TEST(KeyKinds, IntegersAndRoundedIdsAreRefusedInBothDirections) {
  const std::array<int64_t, 1> ids{(int64_t{1} << 60) + 1};
  const std::array rounded{static_cast<double>(ids[0])};
  Filter integers = filter_of(ids);
  Filter floats = filter_of(rounded);
  const auto refused = throws<KeyKindError>("rounded integers", "Int64");
  EXPECT_THAT([&] { return integers.count(rounded); }, refused);
  EXPECT_THAT([&] { return integers.contains(rounded[0]); }, refused);
  EXPECT_THAT([&] { return floats.count(ids); }, refused);
  EXPECT_THAT([&] { integers.add(rounded); }, refused);
  EXPECT_THAT([&] { floats.add(ids[0]); }, refused);
  EXPECT_THAT([&] { integers &= floats; }, refused);
  EXPECT_THAT([&] { return Filter::from_bytes(floats.to_bytes()).count(ids); }, refused);
  EXPECT_EQ(floats.count(rounded), 1);
}

TEST(KeyKinds, NarrowFloatsRoundIdsFrom2To24On) {
  const Filter integers = filter_of(std::array{(1 << 24) - 1, (1 << 24) + 1});
  EXPECT_TRUE(integers.contains(0x1p24F - 1));
  EXPECT_FALSE(integers.contains(0x1p24));
  EXPECT_THROW(std::ignore = integers.contains(0x1p24F), KeyKindError);
  EXPECT_THROW(std::ignore = integers.count(std::vector(64, -0x1p24F)), KeyKindError);
}

TEST(KeyKinds, SmallFloatsGoWithAnyNumbers) {
  Filter filter({.capacity = 10});
  filter.add(0.5);
  EXPECT_EQ(filter.key_kind(), KeyKind::kFloats);
  EXPECT_FALSE(filter.contains(1e18));
  filter.add(7);
  filter.add(std::array{0x1p53 - 1, 1e300});
  EXPECT_EQ(filter.key_kind(), KeyKind::kIntegers);
  EXPECT_TRUE(filter.contains((int64_t{1} << 53) - 1));
}

TEST(KeyKinds, ALargeFloatIsRecordedFromABatchOfAnySize) {
  for (const size_t size : {1, 32, 33, 1000, 300'000}) {
    std::vector<float> floats(size, 0.5F);
    Filter filter = filter_of(floats);
    EXPECT_EQ(filter.key_kind(), KeyKind::kFloats);
    floats.back() = 0x1p30F;
    EXPECT_EQ(filter_of(floats).key_kind(), KeyKind::kLargeFloats);
    std::vector<uint8_t> is_new(size);
    filter.add_new(floats, is_new);
    EXPECT_EQ(filter.key_kind(), KeyKind::kLargeFloats);
  }
}

TEST(KeyKinds, ARefusedBatchAddsNoneOfItsKeys) {
  Filter integers({.capacity = 1000});
  integers.add(7);
  const Filter before = integers;
  std::vector<double> floats(500, 0.5);
  floats.back() = 0x1p60;
  EXPECT_THROW(integers.add(floats), KeyKindError);
  EXPECT_EQ(integers, before);
}

TEST(KeyKinds, AKeyAfterManyNullsStillHasItsKind) {
  const Filter text = filter_of(std::array<std::string_view, 1>{"1"});
  std::vector<uint8_t> validity(25);
  validity.back() = 0x80;
  const std::vector<int> numbers(200, 1);
  EXPECT_THROW(std::ignore = text.count(Keys(numbers).with_validity(validity)), KeyKindError);
}

TEST(KeyKinds, AnEmptyBatchHasNoKindAndClearForgetsIt) {
  Filter filter({.capacity = 10});
  filter.add(std::vector<int>());
  filter.add(Keys(std::array{1.5}).with_validity(std::array<uint8_t, 1>{}));
  filter.add("a");
  EXPECT_EQ(filter.count(std::vector<int>()), 0);
  filter.clear();
  EXPECT_EQ(filter, Filter::like(filter));
  filter.add(1);
  EXPECT_EQ(filter.key_kind(), KeyKind::kIntegers);
}

static_assert(!std::convertible_to<std::string, Keys>, "text is one key, never a batch of chars");
static_assert(!std::convertible_to<std::array<unsigned char, 20>, Keys> &&
                  !Key<std::array<unsigned char, 20>>,
              "a digest is neither a batch nor a key until the caller says which");
static_assert(!Key<char> && !Key<bool> && !Key<std::nullptr_t>);

}  // namespace
}  // namespace bloomline::test
