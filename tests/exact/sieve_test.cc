// The sieve against a plain model, with hashes that collide and with so little memory that it
// spills to several levels.
#include "bloomline/sieve.h"

#include <map>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "bloomline/repeat_finder.h"
#include "tests/support/fixtures.h"

namespace bloomline {
namespace {

using Goal = Sieve::Goal;
using Answers64 = std::vector<uint64_t>;

template <unsigned kValues>
void weak_hash(std::span<const std::string_view> keys, unsigned depth, std::span<uint64_t> hashes) {
  hash_encoded(keys, depth, hashes);
  for (uint64_t& hash : hashes) hash = spec::mix(hash % kValues);
}

// Among them are the empty key, keys longer than any buffer, and long runs of one key.
std::vector<std::string> random_keys(size_t count, size_t distinct, unsigned seed) {
  std::mt19937 random(seed);
  std::vector<std::string> keys;
  while (keys.size() < count) {
    const size_t id = random() % distinct;
    const size_t padding = id % 500 == 1 ? 9000 : id % 40;
    keys.insert(keys.end(), random() % 1000 == 0 ? 700 : 1,
                id == 0 ? "" : std::to_string(id) + std::string(padding, '.'));
  }
  return keys;
}

struct Conditions {
  const char* name;
  decltype(&hash_encoded) hash;
  size_t table_bytes;
  size_t distinct;
};

class SieveTest : public testing::TestWithParam<Conditions> {
 protected:
  Sieve sieve_for(Goal goal, unsigned lanes = 1) {
    return {goal, {GetParam().table_bytes, 32 << 10, folder_.path(), 3, GetParam().hash, 0, lanes}};
  }

  // Calls `visit(keys, verdicts)` for batches of many sizes, the empty one too.
  template <class Visit>
  static void for_each_batch(const std::vector<std::string>& keys, const Visit& visit) {
    for (size_t first = 0, size = 0; first < keys.size();
         first += size, size = (size + 701) % 1500) {
      const auto start = keys.begin() + first;
      const std::vector<std::string_view> batch(start, start + std::min(size, keys.size() - first));
      std::vector<uint64_t> hashes(batch.size());
      GetParam().hash(batch, 0, hashes);
      std::vector<uint8_t> verdicts(batch.size(), Sieve::kOpen);
      visit(HashedKeys{batch, hashes}, verdicts);
    }
  }

  void list(Sieve& sieve) const {
    for_each_batch(listed_, [&](HashedKeys keys, auto& verdicts) { sieve.list(keys, verdicts); });
  }

  // With `shrinks`, the table is taken away between the two calls for an early batch.
  Answers64 ask(Sieve& sieve, bool shrinks = false) const {
    Answers64 answers;
    size_t batches = 0;
    size_t deferred = 0;
    for_each_batch(keys_, [&](HashedKeys keys, auto& verdicts) {
      sieve.compare(keys, verdicts);
      if (shrinks && ++batches == 3) sieve.shrink(0);
      if (sieve.defer(keys, verdicts)) {
        ++deferred;
      } else {
        answers.insert(answers.end(), verdicts.begin(), verdicts.end());
      }
    });
    sieve.finish(GetParam().table_bytes);
    for (; deferred > 0; --deferred)
      std::ranges::copy(sieve.next_answers(), std::back_inserter(answers));
    return answers;
  }

  test::ScratchFolder folder_;
  const std::vector<std::string> keys_ =
      random_keys(3 * GetParam().distinct, GetParam().distinct, 1);
  const std::vector<std::string> listed_ = random_keys(GetParam().distinct, GetParam().distinct, 2);
};

INSTANTIATE_TEST_SUITE_P(
    With, SieveTest,
    testing::Values(Conditions{"AmpleMemory", hash_encoded, 64 << 20, 20'000},
                    Conditions{"SomeSpilling", hash_encoded, 400 << 10, 20'000},
                    Conditions{"DeepSpilling", hash_encoded, 8 << 10, 20'000},
                    Conditions{"AWeakHash", weak_hash<256>, 64 << 20, 5'000},
                    Conditions{"AWeakHashAndSpilling", weak_hash<256>, 8 << 10, 5'000},
                    Conditions{"OneHashForAllKeys", weak_hash<1>, 16 << 10, 1'500}),
    [](const auto& test) { return test.param.name; });

TEST_P(SieveTest, RepeatsAreTheKeysThatWereListedOrCameBefore) {
  std::set<std::string> seen(listed_.begin(), listed_.end());
  Answers64 expected;
  for (const std::string& key : keys_) expected.push_back(seen.insert(key).second ? 0 : 1);
  for (const bool shrinks : {false, true}) {
    for (const unsigned lanes : {1, 3}) {
      Sieve sieve = sieve_for(Goal::kRepeats, lanes);
      list(sieve);
      EXPECT_TRUE(ask(sieve, shrinks) == expected) << shrinks << " in lanes: " << lanes;
    }
  }
}

TEST_P(SieveTest, MembersAreTheListedKeysAndNoOthers) {
  const std::set<std::string> members(listed_.begin(), listed_.end());
  Answers64 expected;
  for (const std::string& key : keys_) expected.push_back(members.count(key));
  for (const bool shrinks : {false, true}) {
    Sieve sieve = sieve_for(Goal::kMembers);
    list(sieve);
    EXPECT_TRUE(ask(sieve, shrinks) == expected) << shrinks;
  }
}

TEST_P(SieveTest, ACountComesAtItsKeysFirstTurn) {
  std::map<std::string, uint64_t> counts;
  for (const std::string& key : keys_) ++counts[key];
  Answers64 expected;
  for (const std::string& key : keys_) expected.push_back(std::exchange(counts[key], 0));
  Sieve sieve = sieve_for(Goal::kCounts);
  EXPECT_TRUE(ask(sieve) == expected);
}

TEST(RepeatFinder, SuspectsEveryRepeatAndFewOthersWithOrWithoutSlices) {
  constexpr size_t kKeys = 400'000;
  constexpr size_t kRepeated = kKeys / 50;
  std::vector<uint64_t> hashes(kKeys);
  std::ranges::generate(hashes, std::mt19937_64(1));
  const test::ScratchFolder folder;
  for (const size_t memory : {4 << 20, 200 << 10}) {
    RepeatFinder finder({.keys = kKeys, .memory = memory, .folder = folder.path(), .threads = 3});
    finder.add(hashes);
    for (int turn = 0; turn < 3; ++turn) finder.add(std::span(hashes).first(kRepeated));
    finder.finish();
    EXPECT_LE(finder.size_bytes(), memory / 2);
    std::vector<uint8_t> flags(kKeys);
    finder.flag(hashes, flags);
    EXPECT_EQ(std::count(flags.begin(), flags.begin() + kRepeated, 1), kRepeated);
    EXPECT_LT(std::count(flags.begin() + kRepeated, flags.end(), 1), kKeys / 100);
  }
}

}  // namespace
}  // namespace bloomline
