// The rest of the public interface: merging, building, and arguments that are refused.
#include "tests/support/fixtures.h"
#include "tests/support/keys.h"

namespace bloomline::test {
namespace {

TEST(Filter, AUnionIsTheFilterOfAllKeys) {
  const std::vector<uint64_t> keys = random_keys(3'000'000);
  const Filter whole = Filter::from_keys(keys, 1e-4);
  Filter left = Filter::like(whole);
  Filter right = Filter::like(whole);
  left.add(std::span(keys).first(2'000'000));
  right.add(std::span(keys).last(2'000'000));
  EXPECT_EQ(left | right, whole);
  EXPECT_NE(left, whole);
  EXPECT_EQ((left & right).count(std::span(keys).subspan(1'000'000, 1'000'000)), 1'000'000);
  EXPECT_LT((left & right).count(std::span(keys).first(1'000'000)), 100);
}

TEST(Filter, MergingNamesTheDifferenceInShape) {
  Filter filter = filter_of_shape({0, 10, 1});
  EXPECT_THAT(
      [&] {
        filter |= filter_of_shape({5, 10, 1});
      },
      throws<ArgumentError>("(seeds 0 and 5)", "like"));
  EXPECT_THAT(
      [&] {
        filter &= filter_of_shape({0, 11, 2});
      },
      throws<ArgumentError>("line counts 10 and 11, lines per key 1 and 2"));
}

TEST(Filter, ACopyIsIndependent) {
  Filter original({.capacity = 100});
  Filter copy({.capacity = 5000});
  copy = original;
  copy.add("a");
  EXPECT_TRUE(copy.contains(std::string("a")));
  EXPECT_FALSE(original.contains("a"));
}

TEST(Filter, AMoveLeavesNoWayToTheLines) {
  Filter first = Filter::from_keys(std::array{1});
  Filter second = std::move(first);
  Filter third({.capacity = 1});
  third = std::move(second);
  for (Filter* moved : {&first, &second}) {  // NOLINT(bugprone-use-after-move)
    EXPECT_FALSE(moved->contains(1));
    EXPECT_THAT([&] { moved->clear(); }, throws<ArgumentError>("moved from"));
  }
  EXPECT_TRUE(third.contains(1));
}

TEST(Filter, RefusesHashesOfNoKind) {
  Filter filter({.capacity = 100});
  EXPECT_THROW(filter.add(Keys::hashed(random_keys(3), 0, KeyKind::kNone)), ArgumentError);
}

TEST(Filter, RefusesTooLittleRoomForTheAnswers) {
  Filter filter({.capacity = 100});
  const std::vector<uint64_t> keys = random_keys(9);
  std::array<bool, 8> flags{};
  std::array<uint8_t, 1> bitmap{};
  EXPECT_THAT([&] { filter.contains(keys, flags); }, throws<ArgumentError>("9 keys", "room for 8"));
  EXPECT_THROW(filter.contains_bitmap(keys, bitmap), ArgumentError);
  EXPECT_THROW(filter.add_new(keys, flags), ArgumentError);
  EXPECT_EQ(filter.count(keys), 0);
}

TEST(Filter, RefusesHashesOfAnotherSeed) {
  Filter filter({.capacity = 100, .seed = 1});
  const std::vector<uint64_t> hashes = random_keys(3);
  const Keys keys = Keys::hashed(hashes, 2, KeyKind::kBytes);
  EXPECT_THAT([&] { filter.add(keys); }, throws<ArgumentError>("seed 2"));
  EXPECT_THAT([&] { return filter.count(keys); }, throws<ArgumentError>("seed 2"));
}

TEST(Filter, Over2To32BitsFillsEveryRegionEvenly) {
  Filter filter = filter_of_shape({0, 9'000'001, 1});
  const std::vector<uint64_t> keys = random_keys(1'000'000);
  filter.add(keys);
  EXPECT_EQ(filter.count(keys), keys.size());
  expect_even_fill(filter, keys.size());
}

TEST(Keys, RefusesOffsetsAndBitmapsThatLeadOutside) {
  const std::string_view bytes = "abcdef";
  EXPECT_THAT(
      [&] {
        Keys::packed(std::array{0, 4, 2, 6}, bytes);
      },
      throws<ArgumentError>("offset 2"));
  EXPECT_THAT([&] { Keys::packed(std::array{0, 7}, bytes); }, throws<ArgumentError>("6 bytes"));
  EXPECT_THROW(Keys::packed(std::array{-1, 3}, bytes), ArgumentError);
  EXPECT_EQ(Keys::packed(std::vector<int>(), bytes).size(), 0);

  const std::array<int, 8> numbers{};
  const std::array<uint8_t, 1> bitmap{};
  EXPECT_THROW(std::ignore = Keys(numbers).with_validity(bitmap, 1), ArgumentError);
  std::array<uint64_t, 8> hashes{};
  EXPECT_THROW(hash_keys(numbers, 0, hashes, 1), ArgumentError);
}

TEST(Builder, GivesTheFilterOfAllItsBatches) {
  const std::vector<uint64_t> keys = random_keys(1'000'000);
  Builder builder(1e-3);
  for (size_t first = 0, size = 0; first < keys.size();
       first += size, size = size * 3 % 300'007 + 1) {
    builder.add(std::span(keys).subspan(first, std::min(size, keys.size() - first)));
  }
  EXPECT_THROW(builder.add(std::array<std::string_view, 1>{"a"}), KeyKindError);
  const Filter built = builder.build();
  EXPECT_EQ(built.to_bytes(), Filter::from_keys(keys, 1e-3).to_bytes());
}

TEST(Builder, LeavesOutNulls) {
  const std::vector<std::string> strings = varied_keys<std::string>(800);
  const std::vector<uint8_t> bitmap = varied_keys<uint8_t>(100);
  const Keys keys = Keys(strings).with_validity(bitmap);
  Builder builder;
  builder.add(keys);
  EXPECT_EQ(builder.size(), keys.valid_count());
  EXPECT_EQ(builder.build().to_bytes(), Filter::from_keys(keys).to_bytes());
  EXPECT_EQ(Builder().build().key_kind(), KeyKind::kNone);
}

TEST(Machine, ListsItsTargetsAndRefusesOthers) {
  EXPECT_EQ(simd_targets().back(), "scalar");
  EXPECT_THAT([] { set_simd_target("mmx"); }, throws<ArgumentError>("mmx", "scalar"));
  EXPECT_GE(available_threads(), 1);
}

}  // namespace
}  // namespace bloomline::test
