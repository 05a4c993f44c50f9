#include <bloomline/key_table.h>

#include <cstring>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "tests/support/fixtures.h"
#include "tests/support/keys.h"

namespace bloomline::test {
namespace {

using Places = std::vector<KeyTable::Place>;

struct Hashed {
  explicit Hashed(std::span<const std::string> strings, uint64_t hash_bits = ~uint64_t{0})
      : keys(strings.begin(), strings.end()) {
    for (const std::string_view key : keys) hashes.push_back(spec::hash(key, 0) & hash_bits);
  }

  Places insert_into(KeyTable& table) const {
    Places places(keys.size());
    table.insert(keys, hashes, places);
    return places;
  }

  std::vector<std::string_view> keys;
  std::vector<uint64_t> hashes;
};

TEST(KeyTable, CountsKeysInTheOrderOfTheirFirstTurnsEvenIfHashesCollide) {
  for (const uint64_t hash_bits : {~uint64_t{0}, uint64_t{0}}) {
    const std::vector strings = varied_keys<std::string>(3000);
    std::map<std::string, int> counts;
    std::vector<std::string> order;
    KeyTable table(SIZE_MAX, 1);
    const Places places = Hashed(strings, hash_bits).insert_into(table);
    for (size_t i = 0; i < strings.size(); ++i) {
      const bool is_new = counts[strings[i]]++ == 0;
      if (is_new) order.push_back(strings[i]);
      ASSERT_EQ(places[i].is_new, is_new);
      ++*places[i].value;
    }
    std::vector<std::string> visited;
    table.for_each([&](std::string_view key, const char* value) {
      EXPECT_EQ(*value, static_cast<char>(counts[visited.emplace_back(key)]));
    });
    EXPECT_TRUE(visited == order);
    EXPECT_FALSE(table.is_full());
  }
}

TEST(KeyTable, UsesMuchOfItsLimitAndThenOnlyFinds) {
  for (const size_t limit : {size_t{16} << 10, size_t{700} << 10, size_t{12} << 20}) {
    for (const size_t padding : {0, 100}) {
      SCOPED_TRACE(std::to_string(limit) + " bytes, padding " + std::to_string(padding));
      KeyTable table(limit);
      std::vector<std::string> strings;
      size_t added = 0;
      for (size_t next = 0; !table.is_full();) {
        strings.clear();
        while (strings.size() < 500) {
          strings.push_back(std::string(padding, 'k') + std::to_string(next++));
        }
        for (const KeyTable::Place& place : Hashed(strings).insert_into(table)) {
          ASSERT_EQ(place.is_new, place.value != nullptr);
          added += place.is_new ? 1 : 0;
        }
        ASSERT_LE(table.size_bytes(), limit);
      }
      EXPECT_EQ(table.size(), added);
      EXPECT_GT(added * (padding + 6 + 32), limit / 2);

      const std::vector<std::string> late{std::string(padding, 'k') + "0", "", strings.back()};
      const Places places = Hashed(late).insert_into(table);
      EXPECT_TRUE(places[0].value != nullptr && !places[0].is_new);
      EXPECT_TRUE(places[1].value == nullptr && places[2].value == nullptr);
    }
  }
}

TEST(KeyTable, TakesItsFirstKeyWhateverTheLimit) {
  KeyTable table(0);
  const std::vector<std::string> same(3, std::string(5000, 'a'));
  const Places places = Hashed(same).insert_into(table);
  EXPECT_TRUE(places[0].is_new && !places[2].is_new && places[2].value == places[0].value);
  EXPECT_FALSE(table.is_full());
  const std::vector<std::string> other{"b"};
  EXPECT_EQ(Hashed(other).insert_into(table)[0].value, nullptr);
  EXPECT_TRUE(table.is_full());
}

}  // namespace
}  // namespace bloomline::test
