// The reader, with blocks so small that every record and field meets a border.
#include <algorithm>
#include <array>
#include <random>
#include <string>

#include "records/delimiters.h"
#include "records/notation.h"
#include "records/row.h"
#include "tests/cli/transcript.h"
#include "tests/support/fixtures.h"

namespace bloomline::cli {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Optional;

class Reading : public testing::Test {
 protected:
  // Checks that no block size or thread count changes the result.
  Transcript read(std::string_view content, const InputOptions& options = {},
                  size_t record_bytes = kMiB) {
    test::write_file(folder_ / "file", content);
    Transcript whole =
        transcribe(folder_ / "file", options, {.threads = 1, .record_bytes = record_bytes});
    for (const size_t block_bytes : {8, 9, 13, 31, 64, 100, 1000}) {
      const Limits limits{static_cast<unsigned>(1 + block_bytes % 3), block_bytes, record_bytes};
      EXPECT_TRUE(transcribe(folder_ / "file", options, limits) == whole)
          << "in blocks of " << block_bytes;
    }
    return whole;
  }

  std::string random_text(std::string_view alphabet, size_t longest) {
    std::string text(random_() % (longest + 1), 0);
    for (char& letter : text) letter = alphabet[random_() % alphabet.size()];
    return text;
  }

 private:
  test::ScratchFolder folder_;
  std::mt19937 random_{1};
};

TEST_F(Reading, FindsLineEndsAtEveryLengthAndDensity) {
  for (const std::string_view alphabet : {"\n", "a\n", "abcdefghijklmnopqrstuvwxyz\n"}) {
    for (int round = 0; round < 300; ++round) {
      const std::string text = random_text(alphabet, 300);
      std::vector<uint32_t> expected;
      for (size_t i = 0; i < text.size(); ++i) {
        if (text[i] == '\n') expected.push_back(i + 1);
      }
      std::vector<uint32_t> ends(text.size() + kEndsSlack);
      ends.resize(find_line_ends(text, ends));
      ASSERT_EQ(ends, expected);
      ASSERT_EQ(count_line_ends(text), expected.size());
    }
  }
}

TEST_F(Reading, KeepsLineEndsInRecordsAndOutOfKeys) {
  const Transcript result = read("a\r\n\nb\rc\n\r\nthe last line");
  EXPECT_THAT(result.records, ElementsAre("a\r\n", "\n", "b\rc\n", "\r\n", "the last line\n"));
  EXPECT_THAT(result.keys, ElementsAre("a", "", "b\rc", "", "the last line"));
}

TEST_F(Reading, GetsBackAnyFieldsThatWereQuoted) {
  std::string table = "n,key,rest\n";
  std::vector<std::string> keys;
  const auto quoted = [](std::string_view text) {
    std::string field = "\"";
    for (const char letter : text) field.append(letter == '"' ? 2 : 1, letter);
    return field + '"';
  };
  for (int row = 0; row < 500; ++row) {
    keys.push_back(random_text("ab,\"\r\n ", 12));
    table += std::to_string(row) + "," + quoted(keys.back()) + "," +
             (row % 2 == 0 ? quoted(random_text(",\"\n", 5)) + "\r\n" : "5\" wide\n");
  }
  const Transcript result = read(table, {.columns = {"key"}});
  EXPECT_EQ(result.keys, keys);
  std::string printed = result.header;
  for (const std::string& record : result.records) printed += record;
  EXPECT_EQ(printed, table);
}

TEST_F(Reading, FindsFieldsAtOnceWhereAWalkFindsThem) {
  int accepted = 0;
  for (int round = 0; round < 4000; ++round) {
    // Sound rows that cross the chunks' borders, with one stray byte in every other table.
    std::string text;
    for (int field = 0; field < 20; ++field) {
      const std::string value = random_text("ab,\n\r", 9);
      text += value.size() % 2 == 0 ? '"' + value + (value.size() == 4 ? R"(""")" : "\"")
                                    : random_text("ab", 9);
      text += std::array{",", ",", "\n", "\r\n"}[random_text("a", 3).size()];
    }
    if (round % 2 == 1) text.insert(round % text.size(), random_text("\"\rx", 1));
    text += "\n";

    std::vector<uint32_t> ends(text.size() + kEndsSlack);
    const std::optional count = find_field_ends(text, ',', true, ends);
    ASSERT_TRUE(count || round % 2 == 1) << text;
    if (!count) continue;
    ++accepted;
    std::vector<uint32_t> row_ends;
    size_t fields = 0;
    for (size_t start = 0; start < text.size(); start = row_ends.back()) {
      Row row(std::string_view(text).substr(start), {});
      size_t width = 0;
      for (; row.state() == Row::State::kMoreFields; ++width) row.next();
      if (row.state() == Row::State::kIncomplete) break;  // The reader frames no such row.
      ASSERT_EQ(row.state(), Row::State::kComplete) << text;
      row_ends.push_back(row.end() - text.data());
      fields += width;
      ASSERT_EQ(ends[fields - 1], row_ends.back()) << text;
    }
    ASSERT_EQ(are_lines_rows(text, ','), row_ends.size() == count_line_ends(text)) << text;
  }
  EXPECT_GT(accepted, 2000);
  EXPECT_LT(accepted, 3900);
}

TEST_F(Reading, TakesDigitsOfEveryLengthAndNothingElse) {
  for (int round = 0; round < 20'000; ++round) {
    std::string text = random_text("0123456789", 19);
    int64_t value = 0;
    ASSERT_EQ(parse_digits(text, value), !text.empty() && text.size() < 19) << text;
    if (text.empty() || text.size() == 19) continue;
    ASSERT_EQ(value, std::stoll(text));
    const char other = text[round % text.size()] = static_cast<char>(round / 19);
    ASSERT_EQ(parse_digits(text, value), other >= '0' && other <= '9') << text;
  }
}

TEST_F(Reading, SettlesTheQuotingOfTsvWhereverTheBlocksEnd) {
  std::string table = "key\tnote\n";
  for (int row = 0; row < 300; ++row) {
    const char* note = row % 100 == 0 ? "\"open" : row % 100 == 90 && row < 200 ? "12\"" : "plain";
    table += std::to_string(row) + "\t" + note + "\n";
  }
  EXPECT_EQ(read(table, {.columns = {"key"}}).keys.size(), 300);
  EXPECT_THAT(read("key\tnote\n1\t\"open\n2\tplain", {.columns = {"key"}}).keys,
              ElementsAre("1", "2"));
}

TEST_F(Reading, CountsLinesWithinQuotesAndAboveTheHeader) {
  EXPECT_THAT(
      read("Title\n\nkey,n\n\"a\nb\",1\n\nc,2\n\"d\"e,3\nf,4\n", {.columns = {"key"}}).error,
      Optional(HasSubstr("file, line 8: text follows a closing quote")));
}

TEST_F(Reading, ReportsTheFirstOfManyBadRecords) {
  std::string numbers;
  for (int line = 1; line < 2000; ++line) numbers += line < 700 ? "1\n" : "x\n";
  EXPECT_THAT(read(numbers, {.notations = {Notation::kInteger}}).error,
              Optional(HasSubstr("line 700:")));
}

TEST_F(Reading, TakesARecordUpToTheLimitAndNoLonger) {
  const std::string longest = std::string(kMiB - 1, 'x') + '\n';
  EXPECT_EQ(read("a\n" + longest + "b\n").records.size(), 3);
  EXPECT_THAT(read("a\nx" + longest + "b\n").error,
              Optional(HasSubstr("line 2: the record is longer than the limit of 1 MiB")));
}

TEST_F(Reading, JoinsRawKeysAcrossBorders) {
  EXPECT_THAT(read("aaaaaaaabbbbbbbb\n\n\n\n\n\n\n\n", {.raw = true}).keys,
              ElementsAre("aaaaaaaa", "bbbbbbbb", "\n\n\n\n\n\n\n\n"));
}

}  // namespace
}  // namespace bloomline::cli
