// spec.h and `Filter` agree with the reference implementation. vectors.txt explains its own format.

#include <cstring>
#include <fstream>
#include <iterator>
#include <sstream>
#include <string>
#include <variant>
#include <vector>

#include "tests/reference/written_keys.h"
#include "tests/support/fixtures.h"
#include "tests/support/keys.h"

namespace bloomline::test {
namespace {

using Fields = std::vector<std::string>;

// A batch of one key would never reach the vector code, so each is repeated this often.
constexpr size_t kCopies = 67;

// The lines that start with `tag`, without it. There must be some.
std::vector<Fields> vectors(const std::string& tag) {
  std::ifstream file(BLOOMLINE_SOURCE_DIR "/tests/data/vectors.txt");
  std::vector<Fields> rows;
  for (std::string line; std::getline(file, line);) {
    if (!line.starts_with(tag + " ")) continue;
    std::istringstream fields(line.substr(tag.size()));
    rows.emplace_back(std::istream_iterator<std::string>(fields),
                      std::istream_iterator<std::string>());
  }
  EXPECT_FALSE(rows.empty()) << "no vectors for " << tag;
  return rows;
}

std::vector<std::byte> hex_bytes(const std::string& digits) {
  std::vector<std::byte> bytes(digits.size() / 2);
  for (size_t i = 0; i < bytes.size(); ++i) {
    bytes[i] = static_cast<std::byte>(hex(digits.substr(2 * i, 2)));
  }
  return bytes;
}

// Sets the bits of a LINE:BITS field.
void set_bits(Line& line, const std::string& probe) {
  const std::vector<std::byte> bits = hex_bytes(after_colon(probe));
  for (unsigned word = 0; word < kWordsPerLine; ++word) {
    line.words[word] |= uint64_t{1} << static_cast<unsigned>(bits.at(word));
  }
}

// Calls `check(key, seed, expected_hash)` for each vector.
template <class Check>
void for_each_hash(const Check& check) {
  const Fields seeds = vectors("seeds").at(0);
  for (const Fields& row : vectors("hash")) {
    for (size_t i = 0; i < seeds.size(); ++i) {
      SCOPED_TRACE(row[0] + " with seed " + seeds[i]);
      std::visit([&](const auto& key) { check(key, hex(seeds[i]), hex(row.at(1 + i))); },
                 parse_key(row[0]));
    }
  }
}

TEST(SpecVectors, KeysHashAsListed) {
  for_each_hash([](const auto& key, uint64_t seed, uint64_t expected) {
    EXPECT_EQ(spec::hash(key, seed), expected);
  });
}

TEST(SpecVectors, HashesGetTheListedLinesAndBits) {
  for (const Fields& row : vectors("probes")) {
    for (unsigned nth = 0; nth < kMaxLinesPerKey; ++nth) {
      const std::string& probe = row.at(2 + nth);
      const uint64_t hash = spec::line_hash(hex(row[0]), nth);
      EXPECT_EQ(spec::line_index(hash, decimal(row[1])), decimal(probe)) << probe;
      Line expected{};
      set_bits(expected, probe);
      for (unsigned word = 0; word < kWordsPerLine; ++word) {
        EXPECT_EQ(spec::word_mask(spec::pattern(hash), word), expected.words[word]) << probe;
      }
    }
  }
}

using FilterVectors = OnEveryTarget;
BLOOMLINE_ON_EVERY_TARGET(FilterVectors);

TEST_P(FilterVectors, BatchesHashAsListed) {
  for_each_hash([](const auto& key, uint64_t seed, uint64_t expected) {
    std::vector<uint64_t> hashes(kCopies);
    hash_keys(std::vector(kCopies, key), seed, hashes);
    EXPECT_EQ(hashes, std::vector(kCopies, expected));
  });
}

TEST_P(FilterVectors, HashesSetTheListedBitsAndNoOthers) {
  constexpr uint32_t kMostLines = 1 << 17;  // The rest, of 128 GiB or more, are for spec.h alone.
  for (const Fields& row : vectors("probes")) {
    const uint32_t line_count = decimal(row[1]);
    if (line_count > kMostLines) continue;
    const std::vector hashes(kCopies, hex(row[0]));
    const Keys keys = Keys::hashed(hashes, 0, KeyKind::kBytes);
    std::vector<Line> expected(line_count);
    for (uint32_t lines_per_key = 1; lines_per_key <= kMaxLinesPerKey; ++lines_per_key) {
      const std::string& probe = row.at(1 + lines_per_key);
      set_bits(expected.at(decimal(probe)), probe);
      Filter filter = filter_of_shape({.line_count = line_count, .lines_per_key = lines_per_key});
      filter.add(keys);
      EXPECT_EQ(std::memcmp(filter.lines().data(), expected.data(), filter.size_bytes()), 0)
          << probe;
      EXPECT_EQ(filter.count(keys), kCopies) << probe;
    }
  }
}

TEST_P(FilterVectors, TypedKeysHashAsListed) {
  const Fields seeds = vectors("seeds").at(0);
  for (const Fields& row : vectors("typed")) {
    const WrittenKeys keys(row.at(1), kCopies);
    const Batch batch(keys, KeyType(keys.options(decimal(row[0]))), Batch::Use::kAdd);
    for (size_t i = 0; i < seeds.size(); ++i) {
      std::vector<uint64_t> hashes(kCopies);
      BatchHasher(batch, hex(seeds[i])).hash(0, hashes);
      EXPECT_EQ(hashes, std::vector(kCopies, hex(row.at(2 + i)))) << row[0] << ' ' << row[1];
    }
  }
}

TEST_P(FilterVectors, KeysMakeTheListedFiles) {
  for (const Fields& row : vectors("file")) {
    const std::vector<std::byte> file = hex_bytes(row.at(6));
    const std::span written = std::span(row).subspan(7);
    const Filter loaded = Filter::from_bytes(file);
    const Parameters parameters{.shape = {hex(row[0]), decimal(row[1]), decimal(row[2])},
                                .capacity = decimal(row[3]),
                                .fpr = std::stod(row[4])};
    const KeyOptions options =
        written.empty() ? KeyOptions() : WrittenKeys(written[0], 1).options(decimal(row[5]));
    for (const size_t copies : {size_t{1}, kCopies}) {
      Filter filter = Filter::like(parameters, KeyType(options));
      for (const std::string& key : written) {
        filter.add(WrittenKeys(key, copies));
        EXPECT_EQ(loaded.count(WrittenKeys(key, copies)), copies) << key;
      }
      EXPECT_EQ(filter.to_bytes(), file) << row.back();
    }
  }
}

}  // namespace
}  // namespace bloomline::test
