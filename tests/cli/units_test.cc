#include "cli/units.h"

#include <gtest/gtest.h>

#include "cli/default_memory.h"

namespace bloomline::cli {
namespace {

TEST(Units, SizesArePowersOf1024) {
  for (const char* text : {"64M", "64m", "64MB", "64MiB", "65536K", "67108864", "0.0625G"}) {
    EXPECT_EQ(parse_size(text), 64 * kMiB) << text;
  }
  for (const char* text : {"", "M", "-1M", "64X", "64MM", "nan", "inf", "1e30G"}) {
    EXPECT_EQ(parse_size(text), std::nullopt) << text;
  }
}

TEST(Units, CountsArePowersOf1000) {
  for (const char* text : {"2500000", "2,500,000", "2_500_000", "2.5e6", "2.5M", "2500k"}) {
    EXPECT_EQ(parse_count(text), 2'500'000) << text;
  }
  for (const char* text : {"", "-1", "1.5", "2,5", "2,50M", "1e30", "many"}) {
    EXPECT_EQ(parse_count(text), std::nullopt) << text;
  }
}

TEST(Units, SizesPrintInTheirLargestUnit) {
  EXPECT_EQ(format_size(1023), "1023 B");
  EXPECT_EQ(format_size(80 * kMiB), "80 MiB");
  EXPECT_EQ(format_size(3 * kGiB / 2), "1.5 GiB");
}

TEST(DefaultMemory, FitsASmallContainer) {
  EXPECT_EQ(default_memory(64 * kGiB, 16 * kMiB), kGiB);
  EXPECT_EQ(default_memory(512 * kMiB, 16 * kMiB), 256 * kMiB);
  EXPECT_EQ(default_memory(24 * kMiB, 16 * kMiB), 16 * kMiB);
}

}  // namespace
}  // namespace bloomline::cli
