#include <bloomline/key_encoder.h>
#include <bloomline/set_file.h>

#include <cmath>
#include <set>
#include <string>
#include <vector>

#include "tests/support/fixtures.h"
#include "tests/support/keys.h"

namespace bloomline::test {
namespace {

using namespace std::literals;
using Strings = std::vector<std::string>;

const KeyType kText({Family::kBytes});
const KeyType kIntegers({Family::kNumbers, trait::kIntegers});

std::filesystem::path sample(const std::string& name) {
  return BLOOMLINE_SOURCE_DIR "/tests/data/format-v2/" + name;
}

void write_set(const std::filesystem::path& path, const KeyType& type, const Strings& keys,
               std::string_view note = {}) {
  AtomicFile file(path);
  SetWriter writer(file.file(), type);
  for (const std::string& key : keys) writer.append(key);
  writer.finish(type, note);
  file.commit();
}

std::multiset<std::string> read_keys(SetReader& reader) {
  std::multiset<std::string> keys;
  for (std::span some = reader.next(); !some.empty(); some = reader.next()) {
    for (const std::string_view key : some) keys.emplace(key);
  }
  return keys;
}

// The sample has exactly these keys, and a save would write each of them as the sample has it.
void expect_sample(const std::string& name, const Set& set) {
  SCOPED_TRACE(name);
  const Set loaded = Set::load(sample(name));
  EXPECT_TRUE(loaded == set);
  EXPECT_EQ(loaded.key_type(), set.key_type());
  const std::vector saved = set.to_bytes();
  SetReader frozen{format::Reader(sample(name))};
  SetReader fresh{format::Reader(saved)};
  EXPECT_EQ(read_keys(frozen), read_keys(fresh));
}

TEST(SetFile, FrozenSamplesOpen) {
  Set numbers = Set::from_keys(std::vector{0.5, std::nan(""), 3.0});
  numbers.add(-1);
  numbers.add(UINT64_MAX);
  expect_sample("set-numbers.keys", numbers);

  const Strings text{"", "STRASSE", " Zoë ", std::string(200, 'A')};
  expect_sample("set-text.keys", Set::from_keys(text, {.ignore_case = true, .trim = true}));

  const Strings uuids{"00112233-4455-6677-8899-AABBCCDDEEFF"};
  expect_sample("set-uuids.keys", Set::from_keys(Keys(uuids).as_uuids()));

  ColumnBuffer prices;
  prices.push({Family::kNumbers}, Value::parse_decimal("-1.50", prices.arena()));
  prices.push_null();
  const std::vector<int32_t> days{1, 2'932'896};  // The second is 9999-12-31.
  const Strings names{"ab", ""};
  const std::vector<Keys> columns{Keys::dates(days), names, prices.keys()};
  expect_sample("set-compound.keys", Set::from_keys(Keys::compound(columns)));
}

TEST(SetFile, ASetSurvivesSavingOverAnOlderFile) {
  const ScratchFolder folder;
  for (const Set& set : {Set::from_keys(varied_keys<std::string>(20'000)), Set(),
                         Set(KeyOptions{.key_type = {Family::kHex}})}) {
    set.save(folder / "set");
    const Set loaded = Set::load(folder / "set");
    EXPECT_TRUE(loaded == set);
    EXPECT_EQ(loaded.key_type(), set.key_type());
    EXPECT_EQ(std::filesystem::file_size(folder / "set"), set.saved_size());
    EXPECT_EQ(folder.file_count(), 1);
  }
}

TEST(SetFile, KeysAndTheNoteStreamThroughABufferOfAnySize) {
  const ScratchFolder folder;
  const Strings keys{"a", "", std::string(127, 'b'), std::string(128, 'c'),
                     std::string(300'000, 'd')};
  write_set(folder / "set", kText, keys, "a note");
  for (const size_t buffer_bytes : {1, 17, 131, 1 << 20}) {
    SetReader reader(format::Reader(folder / "set"), buffer_bytes);
    EXPECT_EQ(reader.size(), keys.size());
    EXPECT_TRUE(read_keys(reader) == std::multiset(keys.begin(), keys.end()));
    EXPECT_EQ(reader.note(), "a note");
  }
  EXPECT_TRUE(Set::load(folder / "set") == Set::from_keys(keys));
}

TEST(SetFile, AllKeysOfAnotherSetAreCopiedWithoutItsNote) {
  const ScratchFolder folder;
  const std::string long_key(600'000, 'x');
  write_set(folder / "old", kText, {"a", long_key}, "a note");
  AtomicFile file(folder / "new");
  SetWriter writer(file.file(), kText);
  writer.append("b");
  writer.append_all(format::Reader(folder / "old"));
  writer.finish(kText);
  file.commit();
  SetReader reader{format::Reader(folder / "new")};
  EXPECT_TRUE(read_keys(reader) == (std::multiset<std::string>{"a", "b", long_key}));
  EXPECT_EQ(reader.note(), "");
}

TEST(SetFile, EveryChangedBitAndEveryChangedLengthIsRefused) {
  for (const char* name : {"set-compound.keys", "set-text.keys"}) {
    const std::string good = read_file(sample(name));
    const auto load = [](const std::string& saved) {
      return Set::from_bytes(std::as_bytes(std::span(saved)));
    };
    for (size_t bit = 0; bit < 8 * good.size(); ++bit) {
      std::string bad = good;
      bad[bit / 8] ^= 1 << bit % 8;
      ASSERT_THROW(load(bad), FormatError) << bit;
      ASSERT_THROW(load(good.substr(0, bit / 8)), FormatError) << bit;
    }
    EXPECT_THROW(load(good + '\0'), FormatError);
  }
}

TEST(SetFile, ASoundChecksumDoesNotExcuseBadKeys) {
  const ScratchFolder folder;
  const auto load = [&] { Set::load(folder / "set"); };
  write_set(folder / "set", kText, {"a", "b", "a"});
  EXPECT_THAT(load, throws<FormatError>("a key twice"));
  for (const std::string& key : {""s, "\0"s, "\1short"s, "\1tenbytes!"s, "\5\1a"s, "\6"s}) {
    write_set(folder / "set", kIntegers, {key});
    EXPECT_THAT(load, throws<FormatError>("does not suit the key type"));
  }
}

TEST(SetFile, AFilterAndASetAreNotTakenForEachOther) {
  const std::vector<int> keys{1};
  EXPECT_THAT([&] { Set::from_bytes(Filter::from_keys(keys).to_bytes()); },
              throws<FormatError>("filter", "set"));
  EXPECT_THAT([&] { Filter::from_bytes(Set::from_keys(keys).to_bytes()); },
              throws<FormatError>("filter", "set"));
}

}  // namespace
}  // namespace bloomline::test
