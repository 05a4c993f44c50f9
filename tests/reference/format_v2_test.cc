// Filters that were saved in format version 2 open and answer rightly, for good.

#include <fstream>
#include <string>

#include "tests/reference/written_keys.h"
#include "tests/support/fixtures.h"

namespace bloomline::test {
namespace {

TEST(FormatV2, EachSavedFilterHasItsTypeAndItsKeyAndLacksAnother) {
  const std::filesystem::path folder = BLOOMLINE_SOURCE_DIR "/tests/data/format-v2";
  std::ifstream list(folder / "filters.txt");
  size_t checked = 0;
  for (std::string name, present, absent, type;
       std::getline(list >> name >> present >> absent >> std::ws, type); ++checked) {
    for (const Filter& filter : {Filter::load(folder / name), Filter::map(folder / name)}) {
      EXPECT_EQ(to_string(filter.key_type()), type);
      EXPECT_EQ(filter.count(WrittenKeys(present, 1)), 1) << name;
      EXPECT_EQ(filter.count(WrittenKeys(absent, 1)), 0) << name;
    }
  }
  EXPECT_EQ(checked, 11);
}

}  // namespace
}  // namespace bloomline::test
