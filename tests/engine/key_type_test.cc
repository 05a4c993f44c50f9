// Typed and compound keys, and the text options.
#include <bloomline/text.h>
#include <utf8proc.h>

#include <cmath>
#include <numeric>

#include "tests/support/fixtures.h"
#include "tests/support/keys.h"

namespace bloomline::test {
namespace {

using namespace std::chrono_literals;
using Texts = std::vector<std::string>;
using Counts = std::vector<int64_t>;

constexpr std::string_view kUuid = "123e4567-e89b-12d3-a456-426614174000";
constexpr std::string_view kUuidBytes{
    "\x12\x3e\x45\x67\xe8\x9b\x12\xd3\xa4\x56\x42\x66\x14\x17\x40\0", 16};

Filter filter_of(const Keys& keys, const KeyOptions& options = {}) {
  Filter filter({.capacity = 10'000, .fpr = 1e-9}, options);
  filter.add(keys);
  return filter;
}

std::vector<uint8_t> answers(const Filter& filter, const Keys& keys) {
  std::vector<uint8_t> hits(keys.size());
  filter.contains(keys, hits);
  return hits;
}

// Neither an add nor a query takes the keys, and the filter stays as it was.
template <class Exception = KeyKindError, class... Parts>
void expect_refused(Filter filter, const Keys& keys, const Parts&... parts) {
  const std::vector before = filter.to_bytes();
  EXPECT_THAT([&] { filter.add(keys); }, throws<Exception>(parts...));
  EXPECT_THAT([&] { return filter.count(keys); }, throws<Exception>(parts...));
  EXPECT_EQ(filter.to_bytes(), before);
}

class Decimals {
 public:
  Decimals(std::initializer_list<std::string_view> texts) {
    for (const std::string_view text : texts) {
      buffer_.push({Family::kNumbers}, Value::parse_decimal(text, buffer_.arena()));
    }
  }
  operator Keys() { return buffer_.keys(); }

 private:
  ColumnBuffer buffer_;
};

using testing::ElementsAre;

TEST(Times, MatchInAnyUnitAndADateIsItsMidnight) {
  constexpr int32_t kLastDay = 2'932'896;  // 9999-12-31.
  const Filter filter = filter_of(Keys::dates(std::array{-1, kLastDay}));
  const Counts micros{-86'400'000'000, kLastDay * 86'400'000'000, -86'399'999'999};
  EXPECT_THAT(answers(filter, Keys::times(Family::kTimestamps, micros, 1us)), ElementsAre(1, 1, 0));
}

TEST(Times, OfOneFamilyAreRefusedAgainstEveryOther) {
  const Counts one{1};
  const Filter filter = filter_of(Keys::times(Family::kTimestamps, one, 1ns));
  expect_refused(filter, Keys::times(Family::kZonedTimestamps, one, 1ns), "without a zone",
                 "with a zone", "tz_localize");
  expect_refused(filter, Keys::times(Family::kDurations, one, 1ns), "timestamps", "durations");
  expect_refused(filter, Keys::times(Family::kTimesOfDay, one, 1ns), "times of day");
  expect_refused(filter, one, "timestamps", "integers");
  EXPECT_THROW(std::ignore = filter.contains(1), KeyKindError);
}

using TypedKeys = OnEveryTarget;
BLOOMLINE_ON_EVERY_TARGET(TypedKeys);

TEST_P(TypedKeys, NatIsANullWhereverItStands) {
  for (const size_t size : {1, 31, 64, 200, 3000}) {
    for (const size_t place : {size_t{0}, size / 2, size - 1}) {
      Counts counts(size, 0);  // NaT in microseconds has the hash of 0, modulo 2^64.
      counts[place] = INT64_MIN;
      const Keys keys = Keys::times(Family::kDurations, counts, 1us).with_nat();
      std::vector<uint8_t> expected(size, 1);
      expected[place] = 0;
      EXPECT_EQ(answers(filter_of(keys), keys), expected);
      EXPECT_EQ(keys.valid_count(), size - 1);
    }
  }
}

TEST(DecimalKeys, MatchAtAnyScaleAndWholeOnesAreIntegers) {
  const Filter filter = filter_of(Decimals{"1.50", "7.000", "-3E+2", "1E+30"});
  EXPECT_THAT(
      answers(filter, Decimals{"15e-1", "-1.5", "0.15", "1000000000000000000000000000000.0"}),
      ElementsAre(1, 0, 0, 1));
  EXPECT_THAT(answers(filter, std::array{7, -300, 1}), ElementsAre(1, 1, 0));
}

TEST(DecimalKeys, WithFractionsAreRefusedAgainstFloats) {
  expect_refused(filter_of(Decimals{"0.5"}), std::array{0.5}, "decimals", "floats", "same scale");
  Filter mixed = filter_of(std::array{1});
  mixed.add(0.5);
  expect_refused(mixed, Decimals{"1", "0.5"}, "decimals", "floats");
  EXPECT_EQ(filter_of(std::array{2.0}).count(Decimals{"2.00"}), 1);
}

TEST(DecimalKeys, MalformedTextIsRefused) {
  Arena arena;
  for (const std::string& text :
       Texts{"", "-", ".", "1.2.3", "1e", "e5", "1e+-2", " 1", "NaN", std::string(77, '1')}) {
    EXPECT_THROW(Value::parse_decimal(text, arena), ArgumentError) << text;
  }
}

TEST(Uuids, AreOneKeyAsTextInEitherCaseOrAsBytes) {
  const Texts forms{std::string(kUuid), "123E4567E89B12D3A456426614174000",
                    std::string(kUuidBytes)};
  for (const Filter& filter : {filter_of(Keys::one(kUuid), {.key_type = {Family::kUuids}}),
                               filter_of(Keys::one(kUuidBytes).as_uuids())}) {
    EXPECT_EQ(Filter::from_bytes(filter.to_bytes()).count(forms), 3);
    EXPECT_TRUE(filter.contains(forms[1]));
    EXPECT_FALSE(filter.contains("123e4567-e89b-12d3-a456-426614174001"));
    for (const char* bad : {"123e4567-e89b-12d3-a456-42661417400g",
                            "123e4567e-89b-12d3-a456-426614174000", "sixteen letters.", ""}) {
      expect_refused<MalformedKeyError>(filter, Texts{forms[0], bad}, bad, "UUID");
    }
  }
}

TEST(Uuids, AsTextAndAsBytesAreRefusedUntilTheyAreChosen) {
  const Keys text = Keys::one(kUuid).as_text();
  const Keys binary = Keys::one(kUuidBytes).as_binary();
  expect_refused(filter_of(text), binary, "key_type=\"uuid\"");
  expect_refused(filter_of(binary), text, "key_type=\"uuid\"");
  expect_refused(filter_of(text), binary.as_uuids(), "key_type=\"uuid\"");
  EXPECT_EQ(filter_of(text).count(text.as_binary()), 1);
  EXPECT_EQ(filter_of(binary).count(Keys::one(kUuid)), 0);
}

TEST(Hex, DigitsInEitherCaseAreTheBytesThatTheySpell) {
  const Filter filter = filter_of(Texts{"00FFab"}, {.trim = true, .key_type = {Family::kHex}});
  EXPECT_THAT(answers(filter, Texts{"00ffAB", " 00ffab\r", "00ffac"}), ElementsAre(1, 1, 0));
  const std::array<unsigned char, 3> digest{0, 0xff, 0xab};
  EXPECT_EQ(filter.count(Keys::fixed(digest.data(), 3, 1)), 1);
  expect_refused<MalformedKeyError>(filter, Keys::fixed(digest.data(), 2, 1), "2 bytes", "3 bytes");
  expect_refused<MalformedKeyError>(filter, Texts{"00ffab00"}, "8 digits", "6 digits");
  EXPECT_THAT([&] { return filter.contains(as_key(digest)); }, throws<ArgumentError>("as_binary"));
  for (int byte = 0; byte < 128; ++byte) {
    if (std::isxdigit(byte) != 0) continue;
    expect_refused<MalformedKeyError>(filter,
                                      Texts{std::string("00f") + static_cast<char>(byte) + "ab"},
                                      "not a hexadecimal digit");
  }
}

TEST(Hex, DigitsThatComeAsBytesAreDigits) {
  const Texts upper{"00FF00FF00FF00FF"};
  const Texts others{"00ff00ff00ff00ff", std::string("\0\xff\0\xff\0\xff\0\xff", 8)};
  const Filter filter = filter_of(Keys(upper).as_binary(), {.key_type = {Family::kHex}});
  EXPECT_EQ(filter.count(Keys(others).as_binary()), 2);
  EXPECT_TRUE(filter.contains(others[0]));
}

TEST(Hex, AMalformedKeyAtTheEndOfALargeBatchChangesNothing) {
  Texts keys(300'000, "abcd");
  keys.back() = "abc";
  Filter filter({.capacity = 10}, {.key_type = {Family::kHex}});
  EXPECT_THAT([&] { filter.add(keys); }, testing::Throws<MalformedKeyError>(
                                             testing::Property(&MalformedKeyError::row, 299'999)));
  EXPECT_EQ(filter.to_bytes(), Filter::like(filter).to_bytes());
}

TEST(TextKeys, AreSavedAndApplyToEveryLaterCall) {
  Filter filter = Filter::from_bytes(
      Filter::from_keys(Texts{" Stra\u00dfe"}, {.ignore_case = true, .trim = true}, 1e-9)
          .to_bytes());
  EXPECT_TRUE(filter.contains("STRASSE\u00a0"));
  EXPECT_FALSE(filter.add("strasse"));
  EXPECT_EQ(Filter::like(filter).key_type().text(), filter.key_type().text());
  filter.clear();
  EXPECT_TRUE(filter.add("A"));
  EXPECT_TRUE(filter.contains("a "));
}

TEST(TextKeys, RefuseHashesAndFiltersThatWereMadeWithoutThem) {
  const Filter folding = filter_of(Texts{"a"}, {.ignore_case = true});
  const std::array hashes{spec::hash("A", 0)};
  expect_refused(folding, Keys::hashed(hashes, 0, KeyKind::kBytes), "ignore_case");
  EXPECT_THAT([&] { return folding | filter_of(Texts{"A"}); },
              throws<KeyKindError>("ignore_case", "neither"));
}

TEST(TextKeys, FoldEveryCharacterAsUnicode15Does) {
  std::string all;
  for (int32_t point = 0; point <= 0x10ffff; point = point == 0xd7ff ? 0xe000 : point + 1) {
    std::array<utf8proc_uint8_t, 4> bytes{};
    all.append(bytes.begin(), bytes.begin() + utf8proc_encode_char(point, bytes.data()));
  }
  Arena arena;
  // XXH3 of what str.casefold() makes of the same text, in Python 3.11 to 3.13.
  EXPECT_EQ(spec::hash(apply_options(all, {.ignore_case = true}, arena), 0), 0x8dc30c51f930c957);
}

TEST_P(TypedKeys, TextGivesTheSameBitsInEveryLayout) {
  Texts texts = varied_keys<std::string>(1000);
  for (size_t i = 0; i < texts.size(); i += 3) texts[i] = " Key \u00c9" + std::to_string(i % 50);
  std::fill_n(texts.begin() + 256, 300, "ASCII alone ");
  std::vector<uint8_t> validity(125, 0xff);
  validity[100] = 0x5a;
  std::vector<int16_t> indices(texts.size());
  std::iota(indices.begin(), indices.end(), 0);

  const KeyOptions options{.ignore_case = true, .trim = true};
  Filter expected({.capacity = 10'000, .fpr = 1e-9}, options);
  for (size_t i = 0; i < texts.size(); ++i) {
    if (bit_at(validity, i)) expected.add(texts[i]);
  }
  const Packed<int32_t> packed(texts);
  const Keys values = packed.keys().with_validity(validity);
  EXPECT_EQ(filter_of(values, options), expected);
  EXPECT_EQ(filter_of(Keys(texts).with_validity(validity), options), expected);
  const Keys all_rows = indices;
  const Keys last_rows = std::span(indices).subspan(700);
  EXPECT_EQ(filter_of(Keys::dictionary(all_rows, values), options), expected);
  EXPECT_EQ(expected.count(Keys::dictionary(last_rows, values)), 296);
}

TEST(CompoundKeys, GoByPositionAndKeepTheirPartsApart) {
  const Texts left{"ab", "a", "c"};
  const Texts right{"c", "bc", "ab"};
  const Filter filter = filter_of(
      Keys::compound(std::array<Keys, 2>{std::span(left).first(1), std::span(right).first(1)}));
  EXPECT_THAT(answers(filter, Keys::compound(std::array<Keys, 2>{left, right})),
              ElementsAre(1, 0, 0));
}

TEST(CompoundKeys, OfAnotherNumberOrOrderOfColumnsAreRefused) {
  const Counts numbers{1};
  const Texts texts{"a"};
  const Filter filter = filter_of(Keys::compound(std::array<Keys, 2>{numbers, texts}));
  expect_refused(filter, Keys::compound(std::array<Keys, 2>{texts, numbers}),
                 "[numbers (integers), bytes or text]", "[bytes or text, numbers (integers)]");
  expect_refused(filter, Keys::compound(std::array<Keys, 3>{numbers, texts, texts}), "2 columns",
                 "3 columns");
  expect_refused(filter, numbers, "2 columns");
  EXPECT_THROW(std::ignore = filter.contains(1), KeyKindError);
  EXPECT_THROW(Keys::compound(std::array<Keys, 2>{numbers, Counts{1, 2}}), ArgumentError);
}

TEST(CompoundKeys, AreNullOnlyIfAllTheirPartsAre) {
  const std::array<uint8_t, 1> first{0b0011};
  const std::array<uint8_t, 1> second{0b0101};
  const Counts ones(4, 1);
  const Counts other_slots{1, 1, 7, 7};
  const Filter filter = filter_of(Keys::compound(
      std::array{Keys(ones).with_validity(first), Keys(ones).with_validity(second)}));
  EXPECT_THAT(answers(filter, Keys::compound(std::array{Keys(other_slots).with_validity(first),
                                                        Keys(ones).with_validity(second)})),
              ElementsAre(1, 1, 1, 0));
}

TEST(NanAlone, SuitsAnyKeyTypeAndIsThenANull) {
  const std::vector nans(40, std::nan(""));
  const Texts texts(40, "a");
  const Counts ones(40, 1);
  for (Filter filter :
       {filter_of(texts), filter_of(Keys::compound(std::array<Keys, 2>{ones, texts}))}) {
    const std::vector before = filter.to_bytes();
    filter.add(nans);
    EXPECT_EQ(filter.count(nans), 0);
    EXPECT_EQ(filter.to_bytes(), before);
  }
  Filter nan_first = filter_of(nans);
  EXPECT_EQ(nan_first.count(nans), 40);
  nan_first.add(texts);
  EXPECT_EQ(nan_first.count(nans), 0);
}

TEST(NanAlone, InAColumnThatTurnsOutToBeTextIsFoundAsANullPart) {
  const Counts one{1};
  Filter filter = filter_of(Keys::compound(std::array<Keys, 2>{one, std::array{std::nan("")}}));
  filter.add(Keys::compound(std::array<Keys, 2>{one, Texts{"a"}}));
  EXPECT_EQ(filter.count(Keys::compound(std::array<Keys, 2>{one, Keys::nulls(1)})), 1);
}

TEST(TypedBuilder, KeepsTheKeyTypeAndOptions) {
  Builder builder(1e-9, 0, {.ignore_case = true});
  builder.add(Keys::compound(std::array<Keys, 2>{Counts{1}, Texts{"A"}}));
  EXPECT_THROW(builder.add(Counts{1}), KeyKindError);
  EXPECT_EQ(builder.build().count(Keys::compound(std::array<Keys, 2>{Counts{1}, Texts{"a"}})), 1);
}

}  // namespace
}  // namespace bloomline::test
