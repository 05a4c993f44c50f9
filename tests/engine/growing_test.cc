#include <numeric>

#include "tests/engine/growing_sweep.h"
#include "tests/support/fixtures.h"
#include "tests/support/keys.h"

namespace bloomline::test {
namespace {

// Enough for a second stage, at the default error rate.
constexpr size_t kTwoStages = 50'000;

// `count` keys, of which about a third repeat an earlier one.
std::vector<uint64_t> keys_with_repeats(size_t count) {
  std::vector<uint64_t> keys = random_keys(count);
  for (size_t i = 1; i < count; ++i) {
    if (keys[i] % 3 == 0) keys[i] = keys[keys[i] / 3 % i];
  }
  return keys;
}

TEST(GrowingFilter, KeepsItsErrorRateAndItsMemoryBoundAsItGrows) {
  for (const double fpr : {0.1, 0.01, 1e-4}) sweep_sizes(fpr, 6'000'000);
}

TEST(GrowingFilter, ReservedKeysTakeOneStageAndMoreKeepTheErrorRate) {
  GrowingFilter filter({.fpr = 0.01});
  filter.reserve(300'000);
  const std::vector<uint64_t> keys = random_keys(900'000);
  filter.add(std::span(keys).first(280'000));
  filter.reserve(5'000'000);
  EXPECT_EQ(filter.stages().size(), 1);
  filter.add(keys);
  EXPECT_GT(filter.stages().size(), 1);
  EXPECT_EQ(GrowingFilter::from_bytes(filter.to_bytes()).count(keys), keys.size());
  EXPECT_LE(filter.count(random_keys(100'000, 2)), 1000);

  GrowingFilter bounded({.max_bytes = 100'000});
  bounded.reserve(UINT64_MAX);
  EXPECT_LE(bounded.size_bytes(), 100'000);
}

TEST(GrowingFilter, WorksAtTheExtremesOfTheErrorRate) {
  const std::vector<uint64_t> keys = random_keys(2'000'000);
  for (const double fpr : {Growth::kLeastFpr, 0.99}) {
    GrowingFilter filter({.fpr = fpr});
    filter.add(keys);
    EXPECT_EQ(filter.count(keys), keys.size());
    EXPECT_LE(static_cast<double>(filter.count(random_keys(100'000, 2))), fpr * 100'000);
  }
  EXPECT_THAT([] { GrowingFilter({.fpr = 1e-13}); }, throws<ArgumentError>("at least 1e-12"));
  EXPECT_THAT([] { GrowingFilter({.fpr = 1}); }, throws<ArgumentError>("below 1"));
  EXPECT_THAT([] { GrowingFilter({.max_bytes = 0}); }, throws<ArgumentError>("at least 64"));
}

TEST(GrowingFilter, BatchesAndThreadsChangeNoBitAndNoAnswer) {
  const std::vector<uint64_t> keys = keys_with_repeats(3'500'000);
  for (const double fpr : {0.01, 1e-6}) {
    GrowingFilter singly({.fpr = fpr, .seed = 7});
    std::vector<uint8_t> expected;
    expected.reserve(keys.size());
    for (const uint64_t key : keys) expected.push_back(singly.add(key) ? 1 : 0);
    ASSERT_GT(singly.stages().size(), 1);

    for (const size_t batch : {keys.size(), size_t{1001}}) {
      GrowingFilter filter({.fpr = fpr, .seed = 7});
      std::vector<uint8_t> is_new(keys.size(), 9);
      size_t added = 0;
      for (size_t first = 0; first < keys.size(); first += batch) {
        const std::span part = std::span(keys).subspan(first, std::min(batch, keys.size() - first));
        added += filter.add_new(part, std::span(is_new).subspan(first), {.threads = 3});
      }
      EXPECT_TRUE(filter == singly);
      EXPECT_TRUE(is_new == expected);
      EXPECT_EQ(added, std::ranges::count(expected, 1));
      EXPECT_EQ(filter.fill().keys, added);
    }
  }
}

TEST(GrowingFilter, RepeatsNeverMakeItGrow) {
  // Up to the last key that the first stage takes.
  GrowingFilter probe;
  std::vector<uint64_t> keys;
  for (uint64_t key = 0; probe.add(key), probe.stages().size() == 1; ++key) keys.push_back(key);

  std::vector<uint64_t> repeated;
  for (const uint64_t key : keys) repeated.insert(repeated.end(), 20, key);
  for (int turn = 0; turn < 20; ++turn) repeated.insert(repeated.end(), keys.begin(), keys.end());
  GrowingFilter filter;
  filter.add(repeated);
  filter.add(keys);
  EXPECT_FALSE(filter.add(keys.back()));
  EXPECT_EQ(filter.stages().size(), 1);

  EXPECT_TRUE(filter.add(keys.back() + 1));
  filter.add(repeated);
  EXPECT_TRUE(filter == probe);
  EXPECT_EQ(filter.stages().back().keys, 1);
}

TEST(GrowingFilter, EveryFormOfAnswerAgreesWithSingleKeysAndSkipsNulls) {
  const std::vector<uint64_t> values = random_keys(6'000'003);
  const std::vector<uint64_t> bits = random_keys(values.size() / 64 + 1, 2);
  const std::span valid(reinterpret_cast<const uint8_t*>(bits.data()), bits.size() * 8);
  GrowingFilter filter;
  filter.add(std::span(values).last(5'500'000));
  ASSERT_EQ(filter.stages().size(), 4);

  for (const size_t size : {size_t{0}, size_t{5}, size_t{999}, size_t{2'200'003}}) {
    const Keys keys = Keys(std::span(values).first(size)).with_validity(valid);
    std::vector<uint8_t> hits(size, 9);
    std::vector<uint8_t> bitmap((size + 7) / 8, 0xff);
    std::vector<uint64_t> expected;
    for (size_t i = 0; i < size; ++i) {
      if (bit_at(valid, i) && filter.contains(values[i])) expected.push_back(i);
    }
    EXPECT_EQ(filter.count(keys), expected.size());
    EXPECT_EQ(filter.contains(keys, hits), expected.size());
    EXPECT_EQ(filter.contains_bitmap(keys, bitmap), expected.size());
    EXPECT_TRUE(filter.indices(keys) == expected);
    for (const uint64_t i : expected) {
      --hits[i];
      bitmap[i / 8] ^= 1 << (i % 8);
    }
    EXPECT_EQ(std::ranges::count(hits, 0), hits.size());
    EXPECT_EQ(std::ranges::count(bitmap, 0), bitmap.size());
  }
}

TEST(GrowingFilter, ANullIsNeitherAddedNorNew) {
  const std::vector<uint64_t> values = random_keys(2 * kTwoStages);
  const std::vector<uint8_t> every_other(values.size() / 8, 0x55);
  GrowingFilter filter({.fpr = 1e-9});
  std::vector<uint8_t> is_new(values.size(), 9);
  EXPECT_EQ(filter.add_new(Keys(values).with_validity(every_other), is_new), kTwoStages);
  for (size_t i = 0; i < values.size(); ++i) {
    ASSERT_EQ(is_new[i], 1 - i % 2);
    ASSERT_EQ(filter.contains(values[i]), i % 2 == 0);
  }
}

TEST(GrowingFilter, HashesEachKeyOnceForAllStages) {
  struct Counting : KeySource {
    [[nodiscard]] KeyKind kind() const override { return KeyKind::kIntegers; }
    void hash(size_t first, uint64_t seed, std::span<uint64_t> hashes) const override {
      calls += hashes.size();
      for (uint64_t& hash : hashes) hash = spec::hash(first++, seed);
    }
    mutable std::atomic<size_t> calls = 0;
  } source;
  const Keys keys(source, 6'000'000);
  GrowingFilter filter;
  filter.add(keys);
  EXPECT_EQ(filter.count(keys), keys.size());
  EXPECT_EQ(source.calls, 2 * keys.size());
  EXPECT_TRUE(filter.contains(5'999'999));
}

TEST(GrowingFilter, TheKeyTypeAndTheTextOptionsHoldInEveryStage) {
  std::vector<std::string> upper;
  std::vector<std::string> lower;
  for (size_t i = 0; i < kTwoStages; ++i) {
    upper.push_back(" KEY " + std::to_string(i));
    lower.push_back("key " + std::to_string(i));
  }
  GrowingFilter filter({}, {.ignore_case = true, .trim = true});
  filter.add(upper);
  ASSERT_EQ(filter.stages().size(), 2);
  EXPECT_EQ(filter.count(lower), lower.size());
  EXPECT_TRUE(filter.contains("Key 0\t"));
  EXPECT_TRUE(filter.add("Other"));
  EXPECT_FALSE(filter.add("other"));

  const GrowingFilter before = filter;
  EXPECT_THROW(filter.add(1), KeyKindError);
  EXPECT_THROW(std::ignore = filter.count(std::vector{1, 2}), KeyKindError);
  EXPECT_TRUE(filter == before);

  filter.clear();
  EXPECT_TRUE(filter == GrowingFilter());
  EXPECT_TRUE(filter.key_type().text().ignore_case);
  EXPECT_TRUE(filter.add(1));
}

TEST(GrowingFilter, ALargeFloatIsRememberedAndRefusesIntegers) {
  GrowingFilter filter;
  filter.add(std::vector{0.5, 0x1p60});
  EXPECT_EQ(filter.key_kind(), KeyKind::kLargeFloats);
  EXPECT_THROW(std::ignore = filter.contains(1), KeyKindError);
}

TEST(GrowingFilter, StopsGrowingAtItsBoundAndKeepsEveryKey) {
  const std::vector<uint64_t> keys = random_keys(5'000'000);
  for (const uint64_t max_bytes : {1000, 70'000, 1'000'000, 5'000'000}) {
    SCOPED_TRACE(max_bytes);
    GrowingFilter filter({.max_bytes = max_bytes});
    // Well over half of what a fixed filter holds in that memory.
    const size_t fitting = choose_parameters({.max_bytes = max_bytes}).capacity * 6 / 10;
    filter.add(std::span(keys).first(fitting));
    EXPECT_LE(filter.count(random_keys(100'000, 2)), 1000);

    const std::span all = std::span(keys).first(2 * fitting);
    EXPECT_THAT([&] { filter.add(all); }, throws<OverfillError>("more memory"));
    EXPECT_THROW(filter.add(keys[0]), OverfillError);
    EXPECT_FALSE(filter.add(keys[0], {.allow_overfill = true}));
    EXPECT_THROW(GrowingFilter::from_bytes(filter.to_bytes()).check_fill(), OverfillError);
    EXPECT_EQ(filter.count(all), all.size());
    EXPECT_LE(filter.size_bytes(), max_bytes);
    GrowingFilter({.max_bytes = 3 * max_bytes}).add(all);
  }
}

class GrowingFile : public testing::Test {
 protected:
  GrowingFile() {
    filter.add(keys);
    filter.save(path);
  }

  ScratchFolder folder;
  std::filesystem::path path = folder / "keys.bloom";
  std::vector<uint64_t> keys = random_keys(kTwoStages);
  GrowingFilter filter{{.fpr = 0.02, .max_bytes = 200'000, .seed = 3}};
};

TEST_F(GrowingFile, OpensAsItWasSaved) {
  ASSERT_EQ(filter.stages().size(), 2);
  EXPECT_EQ(std::filesystem::file_size(path), filter.saved_size());
  for (const GrowingFilter& back : {GrowingFilter::load(path), GrowingFilter::map(path),
                                    GrowingFilter::from_bytes(filter.to_bytes())}) {
    EXPECT_EQ(back.growth(), filter.growth());
    EXPECT_EQ(back.count(keys), keys.size());
    EXPECT_TRUE(back.to_bytes() == filter.to_bytes());
  }
}

TEST_F(GrowingFile, SavingAndLoadingDoNotChangeHowItGrows) {
  GrowingFilter kept;
  GrowingFilter reloaded;
  for (uint64_t day = 0; day < 5; ++day) {
    kept.add(random_keys(10'000, day));
    reloaded.add(random_keys(10'000, day));
    reloaded = GrowingFilter::from_bytes(reloaded.to_bytes());
  }
  EXPECT_EQ(reloaded.stages().size(), 2);
  EXPECT_TRUE(reloaded == kept);
}

TEST_F(GrowingFile, AMappedOrMovedFromFilterRefusesAdds) {
  GrowingFilter mapped = GrowingFilter::map(path);
  EXPECT_THAT([&] { mapped.add(keys); }, throws<ArgumentError>("read-only"));
  EXPECT_THAT([&] { mapped.add(keys[0]); }, throws<ArgumentError>("read-only"));
  EXPECT_TRUE(GrowingFilter(mapped).add(1));

  const GrowingFilter taken = std::move(filter);
  EXPECT_THAT([&] { filter.add(keys); }, throws<ArgumentError>("moved from"));
  EXPECT_EQ(filter.count(keys), 0);
}

TEST_F(GrowingFile, EachKindOfFilterIsToldFromTheOther) {
  Filter::from_keys(keys).save(folder / "fixed");
  EXPECT_THAT([&] { Filter::load(path); }, throws<FormatError>("growing filter"));
  EXPECT_THAT([&] { Filter::map(path); }, throws<FormatError>("growing filter"));
  EXPECT_THAT([&] { GrowingFilter::load(folder / "fixed"); },
              throws<FormatError>("growing filter"));
  for (const auto open : {load_any_filter, map_any_filter}) {
    EXPECT_EQ(std::get<GrowingFilter>(open(format::Reader(path))).count(keys), keys.size());
    EXPECT_EQ(std::get<Filter>(open(format::Reader(folder / "fixed"))).count(keys), keys.size());
  }
}

TEST_F(GrowingFile, DamageAnywhereIsRefused) {
  const std::string whole = read_file(path);
  for (size_t at = 0; at < whole.size(); at += at < 200 ? 1 : 20'011) {
    std::string flipped = whole;
    flipped[at] ^= 0x40;
    for (const std::string& damaged : {flipped, whole.substr(0, at)}) {
      std::filesystem::remove(path);
      write_file(path, damaged);
      ASSERT_THROW(GrowingFilter::load(path), FormatError) << at;
      ASSERT_THROW(GrowingFilter::map(path), FormatError) << at;
    }
  }
}

TEST_F(GrowingFile, ImpossibleNumbersAreRefusedEvenWithRightChecksums) {
  const auto forged = [&](size_t offset, auto value) {
    std::string bytes = read_file(path);
    std::memcpy(&bytes[offset], &value, sizeof value);
    const auto store_checksum = [&](size_t at, std::string_view checked) {
      const uint64_t checksum = spec::hash(checked, 0);
      std::memcpy(&bytes[at], &checksum, sizeof checksum);
    };
    store_checksum(48, std::string_view(bytes).substr(64));
    store_checksum(56, std::string_view(bytes).substr(0, 56));
    return [bytes] { GrowingFilter::from_bytes(std::as_bytes(std::span(bytes))); };
  };
  EXPECT_THAT(forged(24, uint32_t{0}), throws<FormatError>("0 stages"));
  EXPECT_THAT(forged(24, UINT32_MAX), throws<FormatError>("4294967295 stages"));
  EXPECT_THAT(forged(64, UINT32_MAX), throws<FormatError>("truncated"));
  EXPECT_THAT(forged(68, uint32_t{5}), throws<FormatError>("lines_per_key"));
  EXPECT_THAT(forged(80, 0.02), throws<FormatError>("error rates"));
  EXPECT_THAT(forged(88, UINT64_MAX), throws<FormatError>("more keys"));
}

// Files in tests/data/format-v2 open and answer rightly, for good.
TEST(FrozenGrowingFile, OpensAnswersAndTakesAdds) {
  const std::filesystem::path folder = BLOOMLINE_SOURCE_DIR "/tests/data/format-v2";
  GrowingFilter text = GrowingFilter::load(folder / "growing-text.bloom");
  EXPECT_EQ(text.growth(), (Growth{.fpr = 0.001, .max_bytes = 256, .seed = 0x0123456789abcdef}));
  EXPECT_TRUE(text.contains(" STRASSE"));
  EXPECT_TRUE(text.add("other"));

  std::vector<int64_t> numbers(40'000);
  std::iota(numbers.begin(), numbers.end(), 0);
  const std::vector<std::string_view> words(numbers.size(), "word");
  const std::array columns{Keys(numbers), Keys(words)};
  const GrowingFilter pairs = GrowingFilter::map(folder / "growing-compound.bloom");
  EXPECT_EQ(pairs.stages().size(), 2);
  EXPECT_EQ(pairs.count(Keys::compound(columns)), numbers.size());
  std::iota(numbers.begin(), numbers.end(), 40'000);
  EXPECT_LT(pairs.count(Keys::compound(columns)), 400);

  GrowingFilter integers = GrowingFilter::load(folder / "growing-integers.bloom");
  EXPECT_EQ(integers.count(std::vector{0, 1, -1}), 3);
  EXPECT_EQ(integers.count(std::vector{2, -2}), 0);
  integers.add(numbers);
  EXPECT_EQ(integers.stages().size(), 2);
}

}  // namespace
}  // namespace bloomline::test
