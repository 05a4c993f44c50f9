// What the model cannot show: the edges of the key types, the forms of answers, and refusals.
#include <bloomline/bloomline.h>

#include <array>
#include <cmath>
#include <numeric>
#include <string>
#include <vector>

#include "exact/probes.h"
#include "tests/exact/tuned.h"
#include "tests/support/fixtures.h"
#include "tests/support/keys.h"

namespace bloomline::test {
namespace {

using Answer = std::vector<uint8_t>;
using Strings = std::vector<std::string>;
using Integers = std::vector<int64_t>;
using Floats = std::vector<double>;
using testing::ElementsAre;

Answer hits_of(const Chunks& queries, const Chunks& keys, const IsinOptions& options = {}) {
  Answer hits(queries.size());
  isin(queries, keys, hits, options);
  return hits;
}

Answer repeats_of(const Chunks& keys) {
  Answer repeats(keys.size());
  duplicated(keys, repeats);
  return repeats;
}

TEST(Set, EveryFormOfAnswerAgrees) {
  const Set set = Set::from_keys(Integers{3, 5, 3, 11});
  const Integers queries{0, 3, 4, 5, 6, 7, 8, 9, 10, 11};
  Answer bitmap{0xff, 0xff, 0xff};
  EXPECT_EQ(set.size(), 3);
  EXPECT_EQ(set.count(queries), 3);
  EXPECT_THAT(set.indices(queries), ElementsAre(1, 3, 9));
  EXPECT_EQ(set.contains_bitmap(queries, bitmap), 3);
  EXPECT_THAT(bitmap, ElementsAre(0b1010, 0b10, 0xff));
}

TEST(Set, EmptyInputsHaveEmptyAnswers) {
  const Integers none;
  const Integers some{1, 2};
  EXPECT_EQ(Set().count(some), 0);
  EXPECT_FALSE(Set().contains("a"));
  EXPECT_TRUE(Set::from_keys(some).indices(none).empty());
  EXPECT_THAT(hits_of(some, none), ElementsAre(0, 0));
  EXPECT_THAT(hits_of(some, std::vector<Keys>(), {.invert = true}), ElementsAre(1, 1));
  EXPECT_THAT(hits_of(Keys::nulls(2), Keys::nulls(2)), ElementsAre(0, 0));
  EXPECT_THAT(repeats_of(Keys::nulls(2)), ElementsAre(0, 0));
  EXPECT_TRUE(hits_of(none, some, {.invert = true}).empty());
}

TEST(Set, NumbersAreComparedByValue) {
  Set set;
  EXPECT_TRUE(set.add(-1));
  EXPECT_FALSE(set.contains(UINT64_MAX));
  EXPECT_TRUE(set.add(UINT64_MAX));
  EXPECT_FALSE(set.add(-1.0));
  EXPECT_TRUE(set.add(0.5));
  EXPECT_FALSE(set.contains(static_cast<int64_t>(spec::canonical(0.5))));
  EXPECT_TRUE(set.add(std::nan("1")));
  EXPECT_FALSE(set.add(-std::nanf("2")));
  EXPECT_TRUE(set.add(-0.0));
  EXPECT_FALSE(set.add(0U));
  EXPECT_EQ(set.size(), 5);
}

template <class T>
void expect_single_keys_match_batches(const std::vector<T>& keys) {
  Set one_by_one;
  Answer was_new;
  for (const T& key : keys) was_new.push_back(one_by_one.add(key));
  Set at_once;
  Answer is_new(keys.size());
  at_once.add_new(keys, is_new);
  EXPECT_TRUE(was_new == is_new);
  EXPECT_EQ(one_by_one.count(keys), keys.size());
  EXPECT_TRUE(std::ranges::all_of(keys, [&](const T& key) { return at_once.contains(key); }));
  EXPECT_TRUE(one_by_one == at_once);
}

class SetOnTarget : public OnEveryTarget {};
BLOOMLINE_ON_EVERY_TARGET(SetOnTarget);

TEST_P(SetOnTarget, SingleKeysAndBatchesMeet) {
  for (const auto& [name, tuning] : tunings()) {
    SCOPED_TRACE(name);
    const Tuned tuned(tuning);
    expect_single_keys_match_batches(varied_keys<uint64_t>(2000));
    expect_single_keys_match_batches(varied_keys<double>(2000));
    expect_single_keys_match_batches(varied_keys<std::string>(2000));
  }
}

TEST_P(SetOnTarget, KeysWhoseHashIsZeroAreKept) {
  const Tuned tuned({.seed = 7});
  const Integers firsts{-7, 1LL << 50, -7};
  ASSERT_EQ(exact::word_hash(firsts[0], 7), 0);
  ASSERT_EQ(exact::pair_hash(0, firsts[0], 7), 0);
  const Integers zeros(3);
  const std::vector<Keys> columns{zeros, firsts};
  for (const Keys& keys : {Keys(firsts), Keys::compound(columns)}) {
    EXPECT_THAT(repeats_of(keys), ElementsAre(0, 0, 1));
    EXPECT_EQ(Set::from_bytes(Set::from_keys(keys).to_bytes()).count(keys), 3);
  }
  EXPECT_FALSE(Set::from_keys(zeros).contains(-7));
  EXPECT_THAT(hits_of(firsts, Integers{1LL << 50, 2}), ElementsAre(0, 1, 0));
  expect_single_keys_match_batches(firsts);
}

// Their run of full lines crosses several slices, or the end of the table.
TEST_P(SetOnTarget, NumbersThatAllShareAHomeAreKeptApart) {
  const Tuned tuned(in_miniature());
  for (const uint64_t top_bits : {0x7f, 0xff}) {
    Integers keys;
    for (uint64_t word = 0; keys.size() < 1500; word += 1'000'003) {
      if (exact::word_hash(word, *exact::tuning().seed) >> 56 == top_bits) keys.push_back(word);
    }
    const std::span<const int64_t> first_half = std::span(keys).first(750);
    Set set = Set::from_keys(first_half, {}, {.threads = 3});
    EXPECT_EQ(set.count(keys), 750);
    Answer is_new(2 * keys.size());
    EXPECT_EQ(set.add_new(std::vector<Keys>{keys, keys}, is_new, {.threads = 3}), 750);
    EXPECT_EQ(std::count(&is_new[750], &is_new[1500], 1), 750);
    EXPECT_EQ(set.count(keys), 1500);
  }
}

TEST(Duplicated, HugeUnsignedPartsAreNotTheirNegativeTwins) {
  const std::vector<uint64_t> huge{UINT64_MAX, 1, UINT64_MAX};
  const Integers negative{-1, 1, -1};
  const std::vector<Keys> first{huge, negative};
  const std::vector<Keys> second{negative, negative};
  const std::vector<Keys> third{negative, huge};
  const std::vector chunks{Keys::compound(first), Keys::compound(second), Keys::compound(third)};
  EXPECT_THAT(repeats_of(chunks), ElementsAre(0, 0, 1, 0, 1, 1, 0, 1, 1));
}

TEST(Isin, DenseKeysAtTheEndsOfTheRangeDoNotWrapAround) {
  const Integers queries{INT64_MIN, INT64_MIN + 1, -1, 0, INT64_MAX - 1, INT64_MAX};
  EXPECT_THAT(hits_of(queries, Integers{INT64_MAX}), ElementsAre(0, 0, 0, 0, 0, 1));
  EXPECT_THAT(hits_of(queries, Integers{INT64_MIN}), ElementsAre(1, 0, 0, 0, 0, 0));
  EXPECT_THAT(hits_of(queries, Integers{INT64_MIN, INT64_MAX}), ElementsAre(1, 0, 0, 0, 0, 1));
  EXPECT_THAT(hits_of(std::vector{UINT64_MAX, 0UL}, Integers{-1, 0}), ElementsAre(0, 1));
}

// Each range of keys is one that a packed integer can just hold, or just not.
TEST_P(SetOnTarget, PackedKeysAtTheEndsOfTheirRangesStayApart) {
  const Tuned tuned(in_miniature());
  const int64_t word = int64_t{1} << 32;
  const std::vector<std::pair<int64_t, int64_t>> ranges{{0, 0},
                                                        {0, word - 2},
                                                        {0, word - 1},
                                                        {0, word},
                                                        {INT64_MIN, INT64_MAX - 1},
                                                        {INT64_MIN, INT64_MAX}};
  for (const auto& first : ranges) {
    for (const auto& second : ranges) {
      const std::array ends{first, second, std::pair<int64_t, int64_t>(5, 5)};
      std::array<Integers, 3> keys;
      std::array<Integers, 3> queries;
      Answer expected;
      // Each part of a query is one of the two ends of its range, or just past one.
      for (size_t row = 0; row < 256; ++row) {
        bool is_key = true;
        for (size_t column = 0; column < 3; ++column) {
          const auto [least, greatest] = ends[column];
          const std::array<uint64_t, 4> parts{least - 1UL, least + 0UL, greatest + 0UL,
                                              greatest + 1UL};
          const auto part = static_cast<int64_t>(parts[row >> 2 * column & 3]);
          queries[column].push_back(part);
          keys[column].push_back((row >> column & 1) != 0 ? least : greatest);
          is_key = is_key && (part == least || part == greatest);
        }
        expected.push_back(is_key ? 1 : 0);
      }
      const std::vector<Keys> key_columns(keys.begin(), keys.end());
      const std::vector<Keys> query_columns(queries.begin(), queries.end());
      EXPECT_EQ(hits_of(Keys::compound(query_columns), Keys::compound(key_columns)), expected);
    }
  }
}

// Their slice is far larger than the others, as that of a hot key is.
TEST_P(SetOnTarget, DistinctNumbersThatAllShareASliceAreKeptApart) {
  const Tuned tuned(in_miniature());
  Integers keys;
  for (uint64_t word = 0; keys.size() < 3000; word += 1'000'003) {
    if (exact::word_hash(word, *exact::tuning().seed) >> 56 == 9) keys.push_back(word);
  }
  Answer expected(2 * keys.size());
  std::fill(expected.begin() + keys.size(), expected.end(), 1);
  EXPECT_EQ(repeats_of(std::vector<Keys>{keys, keys}), expected);
}

TEST(Duplicated, PartsOfACompoundKeyDoNotRunTogether) {
  const Strings firsts{"ab", "a", "", "abc", "a"};
  const Strings seconds{"c", "bc", "abc", "", "bc"};
  const std::vector<Keys> columns{firsts, seconds};
  EXPECT_THAT(repeats_of(Keys::compound(columns)), ElementsAre(0, 0, 0, 0, 1));
}

TEST(Isin, UuidsOnEitherSideMakeTheOtherSideUuids) {
  const Strings text{"ABABABAB-ABAB-ABAB-ABAB-ABABABABABAB",
                     "abababab-abab-abab-abab-000000000000"};
  const Strings bytes{std::string(16, '\xab')};
  const Keys uuids = Keys(bytes).as_uuids();
  EXPECT_THAT(hits_of(text, uuids), ElementsAre(1, 0));
  EXPECT_THAT(hits_of(uuids, text), ElementsAre(1));
  EXPECT_THAT(repeats_of(std::vector<Keys>{text, uuids}), ElementsAre(0, 0, 1));
}

TEST(Set, NanIsANullOnceItsColumnTurnsOutToBeText) {
  const Floats nan{std::nan("")};
  const Strings text{"a"};
  Set set = Set::from_keys(nan);
  EXPECT_EQ(set.count(nan), 1);
  EXPECT_EQ(set.count(text), 0);
  set.add(text);
  EXPECT_EQ(set.size(), 1);
  EXPECT_EQ(set.count(nan), 0);
  EXPECT_THAT(repeats_of(std::vector<Keys>{nan, nan, text}), ElementsAre(0, 0, 0));
  EXPECT_THAT(repeats_of(std::vector<Keys>{nan, nan, Floats{1}}), ElementsAre(0, 1, 0));
  EXPECT_THAT(hits_of(std::vector<Keys>{nan, text}, nan), ElementsAre(0, 0));
}

TEST(Set, ANanPartIsANullPartOnceItsColumnTurnsOutToBeText) {
  const Integers ids{1, 2};
  const Floats nans(2, std::nan(""));
  const Strings names{"", "b"};
  const std::vector<uint8_t> second_only{0b10};
  const std::vector<Keys> with_nans{ids, nans};
  const std::vector<Keys> with_names{ids, Keys(names).with_validity(second_only)};
  const Keys early = Keys::compound(with_nans);
  const Keys late = Keys::compound(with_names);

  Set set = Set::from_keys(early);
  EXPECT_THAT(set.indices(late), ElementsAre(0));
  EXPECT_THAT(hits_of(late, early), ElementsAre(1, 0));
  EXPECT_THAT(repeats_of(std::vector{early, late}), ElementsAre(0, 0, 1, 0));
  Answer is_new(2);
  set.add_new(late, is_new);
  EXPECT_THAT(is_new, ElementsAre(0, 1));
  EXPECT_EQ(set.count(early), 2);
  EXPECT_EQ(set.size(), 3);

  Set lone_nan = Set::from_keys(nans);
  lone_nan.add(late);
  EXPECT_TRUE(lone_nan == Set::from_keys(late));
}

TEST(Set, RefusedKeysChangeNothing) {
  const Integers numbers{1, 2};
  const Strings text{"1"};
  const std::vector<uint64_t> hashes{1};
  Set set;
  Answer too_few(1);
  EXPECT_THROW(set.add(std::vector<Keys>{numbers, text}), KeyKindError);
  EXPECT_THAT([&] { set.add(Keys::hashed(hashes, 0, KeyKind::kBytes)); },
              throws<ArgumentError>("only hashes"));
  EXPECT_THROW(set.add_new(numbers, too_few), ArgumentError);
  EXPECT_EQ(set.key_type(), KeyType());
  EXPECT_TRUE(set.empty());

  set.add(numbers);
  EXPECT_THROW(set.add("1"), KeyKindError);
  EXPECT_THROW((void)set.contains(0x1p60), KeyKindError);
  EXPECT_THROW(hits_of(text, numbers), KeyKindError);
}

TEST(Set, AMalformedKeyIsCountedFromTheFirstChunk) {
  const Strings good{"00", "01"};
  const Strings bad{"02", "0x"};
  Set set({.key_type = {Family::kHex}});
  EXPECT_THAT(
      [&] {
        set.add(std::vector<Keys>{good, bad});
      },
      testing::Throws<MalformedKeyError>(testing::Property(&MalformedKeyError::row, 3)));
  EXPECT_TRUE(set.empty());
}

TEST(Set, ClearingKeepsOnlyTheOptions) {
  Set set({.ignore_case = true, .trim = true});
  set.add(" Straße ");
  EXPECT_TRUE(set.contains("STRASSE"));
  EXPECT_GT(set.size_bytes(), 0);
  set.clear();
  EXPECT_EQ(set.size_bytes(), 0);
  EXPECT_TRUE(set.add(1));
  EXPECT_TRUE(set.key_type().text().ignore_case);
}

TEST(Set, ACopyGoesItsOwnWay) {
  auto original = std::make_unique<Set>(Set::from_keys(Strings{"a", "b"}));
  Set copy = *original;
  EXPECT_TRUE(copy == *original);
  original->add("c");
  copy.add("d");
  EXPECT_FALSE(copy == *original);
  EXPECT_TRUE(*original == Set::from_keys(Strings{"c", "b", "a"}));
  original.reset();
  EXPECT_TRUE(copy == Set::from_keys(Strings{"a", "b", "d"}));
}

TEST(Set, EqualCountsOfAnotherFamilyAreNotEqualKeys) {
  const Integers counts{1, 2};
  const Set durations =
      Set::from_keys(Keys::times(Family::kDurations, counts, std::chrono::nanoseconds(1)));
  EXPECT_FALSE(durations == Set::from_keys(counts));
  EXPECT_TRUE(Set::from_keys(Floats{2, 1}) == Set::from_keys(counts));
}

TEST(Set, MemoryFollowsTheDistinctKeysAndNotTheRows) {
  const Tuned tuned(in_miniature());
  for (const size_t distinct : {1, 300, 30'000}) {
    Integers keys(30'000);
    for (size_t row = 0; row < keys.size(); ++row) keys[row] = row % distinct;
    EXPECT_LE(Set::from_keys(keys).size_bytes(), 48 * distinct + 4096) << distinct;
  }
}

}  // namespace
}  // namespace bloomline::test
