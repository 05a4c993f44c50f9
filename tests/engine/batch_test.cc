// Every target gives the specification's bits and answers, for every type and form of batch.
#include <sys/mman.h>
#include <unistd.h>

#include <numeric>

#include "tests/support/fixtures.h"
#include "tests/support/keys.h"

namespace bloomline::test {
namespace {

class Batch : public OnEveryTarget {};
BLOOMLINE_ON_EVERY_TARGET(Batch);

constexpr uint8_t kUntouched = 0xab;

// Each form of answer must say `expected`, and write nothing past its end.
void expect_answers(const Filter& filter, const Keys& queries, std::vector<uint8_t> expected) {
  const size_t size = queries.size();
  std::vector<uint64_t> indices;
  std::vector<uint8_t> expected_bitmap((size + 7) / 8);
  for (size_t i = 0; i < size; ++i) {
    if (expected[i] != 0) indices.push_back(i);
    expected_bitmap[i / 8] |= expected[i] << (i % 8);
  }
  expected.push_back(kUntouched);
  expected_bitmap.push_back(kUntouched);

  std::vector<uint8_t> flags(expected.size(), kUntouched);
  std::vector<uint8_t> bitmap(expected_bitmap.size(), kUntouched);
  EXPECT_EQ(filter.contains(queries, flags), indices.size());
  EXPECT_EQ(filter.contains_bitmap(queries, bitmap), indices.size());
  EXPECT_EQ(flags, expected);
  EXPECT_EQ(bitmap, expected_bitmap);
  EXPECT_EQ(filter.count(queries), indices.size());
  EXPECT_EQ(filter.indices(queries), indices);
}

// Adds the first half of the values and asks for all, as `as_keys` presents them.
template <class T, class AsKeys>
void expect_reference(const Shape& shape, std::span<const T> values, const AsKeys& as_keys) {
  const std::span added = values.first((values.size() + 1) / 2);
  Reference reference(shape);
  std::vector<uint8_t> expected_new;
  for (const T& value : added) expected_new.push_back(reference.add(value));

  Filter filter = filter_of_shape(shape);
  filter.add(as_keys(added));
  EXPECT_TRUE(reference.has_lines(filter.lines()));

  Filter reporting = filter_of_shape(shape);
  std::vector<uint8_t> is_new(added.size());
  EXPECT_EQ(reporting.add_new(as_keys(added), is_new), std::ranges::count(expected_new, 1));
  EXPECT_EQ(is_new, expected_new);
  EXPECT_EQ(reporting, filter);

  std::vector<uint8_t> expected;
  for (const T& value : values) expected.push_back(reference.contains(value));
  expect_answers(filter, as_keys(values), expected);
}

template <class T>
void expect_reference(const Shape& shape, std::span<const T> values) {
  expect_reference(shape, values, [](std::span<const T> part) {
    if constexpr (Number<T>) {
      return Keys::numbers(part);
    } else {
      return Keys(part);
    }
  });
}

TEST_P(Batch, MatchesTheReferenceAtEveryLengthAndAlignment) {
  const std::vector<uint64_t> keys = random_keys(600);
  for (uint32_t r = 1; r <= kMaxLinesPerKey; ++r) {
    for (size_t length = 0; length <= 530; ++length) {
      for (size_t skip = 0; skip < 8; skip += length < 140 ? 1 : 7) {
        SCOPED_TRACE(testing::Message() << "r " << r << ", length " << length << ", skip " << skip);
        expect_reference({7, 5, r}, std::span(keys).subspan(skip, length));
        if (HasFailure()) return;
      }
    }
  }
}

TEST_P(Batch, LongBatchesMatchTheReferenceAtEveryAlignment) {
  const std::vector<uint64_t> keys = random_keys(17'008);
  const auto validity = varied_keys<uint8_t>(keys.size() / 8);
  for (size_t skip = 0; skip < 8; ++skip) {
    const std::span values = std::span(keys).subspan(skip, 17'000);
    expect_reference({7, 301, 1}, values);

    std::vector<uint8_t> valid;
    for (size_t i = 0; i < values.size(); ++i) valid.push_back(bit_at(validity, i) ? 1 : 0);
    expect_answers(Filter::from_keys(values), Keys(values).with_validity(validity), valid);
  }
}

TEST_P(Batch, ReadsNothingPastTheLastKey) {
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  const Memory memory(size_t{1} << 20);  // Large enough to be mapped, so it begins a page.
  const std::span room = memory.as<uint64_t>().first(4 * page / sizeof(uint64_t));
  std::ranges::copy(random_keys(room.size()), room.begin());
  ASSERT_EQ(mprotect(room.data() + room.size(), page, PROT_NONE), 0);
  for (const size_t length : {1, 7, 31, 33, 65, 199, 1089, 2047}) {
    expect_reference<uint64_t>({0, 61, 1}, room.last(length));
  }
}

TEST_P(Batch, MatchesTheReferenceForOddLineCounts) {
  const std::vector<uint64_t> keys = random_keys(3001);
  for (const uint32_t lines : {1, 2, 3, 255, 257, 65'537, 400'009}) {
    for (uint32_t r = 1; r <= kMaxLinesPerKey; ++r) {
      expect_reference({0, lines, r}, std::span(keys));
      if (lines == 65'537) expect_reference({0, lines, r}, std::span(keys).first(251));
    }
  }
}

template <class... Types>
void expect_reference_for_types() {
  const auto check = []<class T>(std::type_identity<T>) {
    const std::vector<T> values = varied_keys<T>(1013);
    for (const uint64_t seed : {0UL, ~0UL}) {
      for (size_t skip = 0; skip < 9; ++skip) {
        expect_reference({seed, 31, 1 + static_cast<uint32_t>(skip % kMaxLinesPerKey)},
                         std::span(values).subspan(skip));
      }
    }
  };
  (check(std::type_identity<Types>()), ...);
}

TEST_P(Batch, MatchesTheReferenceForEveryKeyType) {
  expect_reference_for_types<int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t,
                             uint64_t, long long, float, double, std::string>();
}

TEST_P(Batch, StringsMatchInEveryLayout) {
  const std::vector<std::string> strings = varied_keys<std::string>(2500);
  const std::vector<std::string_view> views(strings.begin(), strings.end());
  const Shape shape{3, 17, 2};
  expect_reference(shape, std::span(views));

  const auto check_packed = [&](const auto& packed) {
    expect_reference(shape, std::span(strings), [&](std::span<const std::string> part) {
      return Keys::packed(std::span(packed.offsets).first(part.size() + 1), packed.bytes);
    });
  };
  check_packed(Packed<int32_t>(strings));
  check_packed(Packed<int64_t>(strings));
}

TEST_P(Batch, HashesAndCustomSourcesStandForTheirKeys) {
  const Sequence source([](uint64_t i) { return i * i; }, 0);
  std::vector<uint64_t> squares(333);
  for (size_t i = 0; i < squares.size(); ++i) squares[i] = i * i;
  const Shape shape{9, 11, 1};
  std::vector<uint64_t> hashes(squares.size());
  hash_keys(squares, shape.seed, hashes);

  const std::span<const uint64_t> values(squares);
  expect_reference(shape, values, [&](auto part) { return Keys(source, part.size()); });
  expect_reference(shape, values, [&](auto part) {
    return Keys::hashed(std::span(hashes).first(part.size()), shape.seed, KeyKind::kIntegers);
  });
}

TEST_P(Batch, TimesAreTheirNanosecondsInLongBatchesToo) {
  std::vector<int64_t> seconds(3000);
  std::iota(seconds.begin(), seconds.end(), -1000);
  Reference reference({3, 101, 1});
  for (const int64_t second : seconds) reference.add(second * 1'000'000'000);
  Filter filter = filter_of_shape({3, 101, 1});
  filter.add(Keys::times(Family::kTimestamps, seconds, std::chrono::seconds(1)));
  EXPECT_TRUE(reference.has_lines(filter.lines()));
}

TEST_P(Batch, NullsAreNeverAddedAndNeverPresent) {
  for (size_t turn = 0; turn < 17 + 40; ++turn) {
    const size_t first_bit = turn % 17;
    const std::vector<uint64_t> keys = random_keys(turn < 17 ? 211 : turn - 16);
    const auto bitmap = varied_keys<uint8_t>((first_bit + keys.size() + 7) / 8, first_bit);
    const Keys with_nulls = Keys(keys).with_validity(bitmap, first_bit);
    const Shape shape{0, 101, 2};
    Reference reference(shape);
    std::vector<uint8_t> valid;
    for (size_t i = 0; i < keys.size(); ++i) {
      valid.push_back(bit_at(bitmap, first_bit + i) && reference.add(keys[i]));
    }
    EXPECT_EQ(with_nulls.valid_count(), std::ranges::count(valid, 1));

    Filter filter = filter_of_shape(shape);
    std::vector<uint8_t> is_new(keys.size());
    filter.add_new(with_nulls, is_new);
    EXPECT_EQ(is_new, valid);
    filter.add(with_nulls);
    EXPECT_TRUE(reference.has_lines(filter.lines()));

    filter.add(keys);
    expect_answers(filter, with_nulls, valid);
  }
}

TEST_P(Batch, SingleKeysMatchTheReference) {
  for (uint32_t r = 1; r <= kMaxLinesPerKey; ++r) {
    const Shape shape{5, 13, r};
    Filter filter = filter_of_shape(shape);
    Reference reference(shape);
    for (const int32_t key : varied_keys<int32_t>(1000)) {
      ASSERT_EQ(filter.contains(key), reference.contains(key));
      ASSERT_EQ(filter.add(key), reference.add(key));
    }
    EXPECT_TRUE(reference.has_lines(filter.lines()));
  }
}

TEST_P(Batch, FindsALargeFloatAnywhereButUnderANull) {
  for (const double value : boundary_floats<double>()) {
    const bool large = std::abs(value) >= 0x1p53 && std::abs(value) <= 0x1p64;
    for (const size_t place : {0, 7, 63, 64, 129}) {
      std::vector<double> floats(130, 1.5);
      floats[place] = value;
      EXPECT_EQ(kind_of(floats), large ? KeyKind::kLargeFloats : KeyKind::kFloats) << value;

      std::vector<uint8_t> bitmap(17, 0xff);
      bitmap[place / 8] ^= 1 << (place % 8);
      EXPECT_EQ(kind_of(Keys(floats).with_validity(bitmap)), KeyKind::kFloats);
    }
  }
  EXPECT_EQ(kind_of(std::vector<float>(64, -0x1p60F)), KeyKind::kLargeFloats);
}

TEST_P(Batch, UnionIntersectionAndFillMatchTheBits) {
  const Shape shape{0, 37, 2};
  Filter left = filter_of_shape(shape);
  Filter right = filter_of_shape(shape);
  left.add(random_keys(500, 1));
  right.add(random_keys(500, 2));
  const Filter either = left | right;
  const Filter both = left & right;

  uint64_t bits_set = 0;
  for (size_t i = 0; i < shape.line_count; ++i) {
    for (size_t word = 0; word < kWordsPerLine; ++word) {
      const uint64_t ours = left.lines()[i].words[word];
      const uint64_t theirs = right.lines()[i].words[word];
      ASSERT_EQ(either.lines()[i].words[word], ours | theirs);
      ASSERT_EQ(both.lines()[i].words[word], ours & theirs);
      bits_set += std::popcount(ours);
    }
  }
  EXPECT_EQ(left.fill().keys, estimate_fill(shape, bits_set).keys);
}

}  // namespace
}  // namespace bloomline::test
