// The exact jobs, with hashes that collide and with so little memory that they spill and recurse.
#include "cli/exact/exact.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <functional>
#include <map>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "tests/support/fixtures.h"

namespace bloomline::cli {
namespace {

template <unsigned kValues>
void weak_hash(const Keys& keys, uint64_t seed, std::span<uint64_t> hashes, size_t first) {
  hash_keys(keys, seed, hashes, first);
  for (uint64_t& hash : hashes) hash = spec::mix(hash % kValues);
}

std::vector<std::string> random_keys(size_t count, size_t distinct, unsigned seed) {
  std::mt19937 random(seed);
  std::vector<std::string> keys(count);
  for (std::string& key : keys) {
    const size_t id = random() % distinct;
    if (id > 0) key = std::to_string(id) + std::string(id % 40, '.');
  }
  return keys;
}

class Job : public testing::Test {
 protected:
  Budget budget_with(size_t free_bytes) {
    Budget budget({.temporary_folder = folder_.path(), .threads = 3}, {});
    budget.limits.block_bytes = budget.limits.record_bytes = 4 * kKiB;
    budget.spill_spool.memory = 512;
    budget.free_bytes = free_bytes;
    return budget;
  }

  Input input_of(const char* name, const std::vector<std::string>& keys, const Budget& budget) {
    std::string text;
    for (const std::string& key : keys) text += key + '\n';
    test::write_file(folder_ / name, text);
    return {{folder_ / name}, {}, budget.limits};
  }

  template <class Print>
  std::string printed(const Print& print) {
    Output output(folder_ / "output");
    print(output);
    output.commit();
    return test::read_file(folder_ / "output");
  }

  test::ScratchFolder folder_;
};

struct Conditions {
  const char* name;
  Hasher hasher;
  size_t free_bytes;
  size_t distinct;
};

class Exact : public Job, public testing::WithParamInterface<Conditions> {
 protected:
  const Hasher hasher_ = GetParam().hasher;
  const Budget budget_ = budget_with(GetParam().free_bytes);
  const std::vector<std::string> keys_ =
      random_keys(2 * GetParam().distinct, GetParam().distinct, 1);
  Input input_ = input_of("input", keys_, budget_);
};

// A table of 4 KiB holds some 200 keys, so 30,000 of them take three levels of partitions.
INSTANTIATE_TEST_SUITE_P(
    With, Exact,
    testing::Values(Conditions{"AmpleMemory", hash_keys, 64 * kMiB, 30'000},
                    Conditions{"SomeSpilling", hash_keys, 300 * kKiB, 30'000},
                    Conditions{"DeepSpilling", hash_keys, 4 * kKiB, 30'000},
                    Conditions{"AWeakHash", weak_hash<256>, 64 * kMiB, 10'000},
                    Conditions{"AWeakHashAndSpilling", weak_hash<256>, 4 * kKiB, 10'000},
                    Conditions{"OneHashForAllKeys", weak_hash<1>, 4 * kKiB, 2'000}),
    [](const auto& test) { return test.param.name; });

TEST_P(Exact, DedupeKeepsEachFirstOccurrence) {
  std::string expected;
  std::set<std::string> seen;
  for (const std::string& key : keys_) {
    if (seen.insert(key).second) expected += key + '\n';
  }
  EXPECT_TRUE(expected == printed([&](Output& output) {
                Printer printer(&output, Printer::Select::kUnflagged);
                flag_repeats(input_, budget_, printer, hasher_);
              }));
}

TEST_P(Exact, DuplicatesCountsEachRepeatedKey) {
  std::map<std::string, int> counts;
  for (const std::string& key : keys_) ++counts[key];
  std::string expected;
  for (const std::string& key : keys_) {
    const int count = std::exchange(counts[key], 0);
    if (count > 1) expected += std::to_string(count) + '\t' + key + '\n';
  }
  EXPECT_TRUE(expected == printed([&](Output& output) {
                print_repeated_keys(input_, budget_, output, /*with_counts=*/true, hasher_);
              }));
}

TEST_P(Exact, MatchingPrintsTheListedKeysAndNoOthers) {
  const std::vector listed = random_keys(GetParam().distinct, GetParam().distinct, 2);
  std::vector<uint64_t> hashes(listed.size());
  hasher_(listed, 0, hashes, 0);
  const Filter filter = Filter::from_keys(Keys::hashed(hashes, 0, KeyKind::kBytes), 0.3);
  Input list = input_of("list", listed, budget_);

  const std::set<std::string> members(listed.begin(), listed.end());
  std::string expected;
  for (const std::string& key : keys_) {
    if (!key.empty() && members.contains(key)) expected += key + '\n';
  }
  EXPECT_TRUE(expected == printed([&](Output& output) {
                Printer printer(&output, Printer::Select::kFlagged);
                match_exactly(input_, list, filter, budget_, printer, hasher_);
              }));
}

// Hashing comes after reading, so a hasher can change a file just when a pass has read it.
std::function<void()> after_first_block;
void meddling_hash(const Keys& keys, uint64_t seed, std::span<uint64_t> hashes, size_t first) {
  hash_keys(keys, seed, hashes, first);
  if (after_first_block && keys.size() > 0) std::exchange(after_first_block, nullptr)();
}

class ChangedInput : public Job {
 protected:
  void expect_refusal(const std::function<void()>& change) {
    after_first_block = change;
    Printer printer(nullptr, Printer::Select::kUnflagged);
    EXPECT_THAT([&] { flag_repeats(input_, budget_, printer, meddling_hash); },
                test::throws<Error>("input changed while it was being read"));
  }

  const Budget budget_ = budget_with(kMiB);
  Input input_ = input_of("input", {"a", "b", "c"}, budget_);
  const std::filesystem::path path_ = folder_ / "input";
};

TEST_F(ChangedInput, IsRefusedIfItGrew) {
  expect_refusal([&] { std::ofstream(path_, std::ios::app) << "a\n"; });
}

TEST_F(ChangedInput, IsRefusedIfItShrank) {
  expect_refusal([&] { std::filesystem::resize_file(path_, 2); });
}

TEST_F(ChangedInput, IsRefusedIfAnotherFileTookItsName) {
  test::write_file(folder_ / "other", "a\na\nc\n");
  expect_refusal([&] { std::filesystem::rename(folder_ / "other", path_); });
}

TEST_F(ChangedInput, IsRefusedEvenIfItsTimesAndSizeStayTheSame) {
  const File file = File::open(path_, O_RDWR);
  auto* bytes = static_cast<volatile char*>(
      mmap(nullptr, 6, PROT_READ | PROT_WRITE, MAP_SHARED, file.descriptor(), 0));
  ASSERT_NE(bytes, MAP_FAILED);
  bytes[2] = 'b';  // Only the first write to a mapped page touches the times.
  expect_refusal([&] { bytes[2] = 'a'; });
  munmap(const_cast<char*>(bytes), 6);
}

}  // namespace
}  // namespace bloomline::cli
