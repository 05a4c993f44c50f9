// Files that were saved in format version 1 open, answer, take adds and merge, for good.

#include <cmath>
#include <span>
#include <string>
#include <vector>

#include "tests/support/fixtures.h"

namespace bloomline::test {
namespace {

using namespace std::string_literals;

class FormatV1 : public testing::TestWithParam<uint32_t> {
 protected:
  template <Key T>
  static void expect_file(const std::string& name, KeyKind kind, const std::vector<T>& present,
                          const std::vector<T>& absent) {
    const std::string path = BLOOMLINE_SOURCE_DIR "/tests/data/format-v1/" + name + "-" +
                             std::to_string(GetParam()) + ".bloom";
    const Parameters parameters{
        .shape = {.seed = 0x0123456789abcdef, .line_count = 3, .lines_per_key = GetParam()},
        .capacity = 10,
        .fpr = 0.01};
    Filter rebuilt = Filter::like(parameters);
    rebuilt.add(present);

    const std::string bytes = read_file(path);
    for (const Filter& filter : {Filter::load(path), Filter::map(path),
                                 Filter::from_bytes(std::as_bytes(std::span(bytes)))}) {
      EXPECT_EQ(filter.parameters(), parameters);
      EXPECT_EQ(filter.key_kind(), kind);
      EXPECT_EQ(filter.count(present), present.size());
      EXPECT_EQ(filter.count(absent), 0);
      EXPECT_TRUE(filter == rebuilt);
    }

    Filter grown = Filter::load(path);
    Filter newer = Filter::like(parameters);
    grown.add(std::span(absent).first(1));
    newer.add(std::span(absent).subspan(1));
    const Filter merged = Filter::from_bytes((grown | newer).to_bytes());
    EXPECT_EQ(merged.count(present) + merged.count(absent), present.size() + absent.size());
  }
};

INSTANTIATE_TEST_SUITE_P(LinesPerKey, FormatV1, testing::Range(1U, 5U),
                         testing::PrintToStringParamName());

TEST_P(FormatV1, AnEmptyFilterHoldsNothing) {
  expect_file<std::string>("none", KeyKind::kNone, {}, {"", "example.com"});
  expect_file<int64_t>("none", KeyKind::kNone, {}, {0, 1});
}

TEST_P(FormatV1, BytesAreFound) {
  expect_file<std::string>("bytes", KeyKind::kBytes,
                           {"", "example.com", "caf\u00e9", "\xff\0\xfe"s, std::string(300, 'x')},
                           {" ", "example.org", "cafe\u0301", "\xff", std::string(299, 'x')});
}

TEST_P(FormatV1, IntegersAreFound) {
  constexpr int64_t kLarge = int64_t{1} << 60;
  expect_file<int64_t>("integers", KeyKind::kIntegers, {0, 1, -1, kLarge + 1, INT64_MIN},
                       {2, -2, kLarge, INT64_MAX});
}

TEST_P(FormatV1, FloatsAreFound) {
  expect_file<double>("floats", KeyKind::kFloats, {-0.0, 0.1, 3.0, INFINITY, NAN},
                      {0.1F, -3.0, -INFINITY});
}

TEST_P(FormatV1, LargeFloatsAreFound) {
  expect_file<double>("large-floats", KeyKind::kLargeFloats, {0.5, 0x1p53, -0x1p63, 0x1p64, 1e300},
                      {0.0, 0x1p53 + 2, -0x1p64, -1e300});
}

}  // namespace
}  // namespace bloomline::test
