// Fixtures and matchers that several test programs share.
#pragma once

#include <bloomline/bloomline.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>

namespace bloomline::test {

/// Matches a callable that throws `Exception` with all of `parts` in its message.
template <class Exception, class... Parts>
auto throws(const Parts&... parts) {
  return testing::ThrowsMessage<Exception>(testing::AllOf(testing::HasSubstr(parts)...));
}

/// Runs a test once on each SIMD target of this machine. Follow with BLOOMLINE_ON_EVERY_TARGET.
class OnEveryTarget : public testing::TestWithParam<std::string_view> {
 protected:
  void SetUp() override {
    set_simd_target(GetParam());
    ASSERT_EQ(simd_target(), GetParam());
  }
  void TearDown() override { set_simd_target(before_); }

 private:
  std::string_view before_ = simd_target();
};

#define BLOOMLINE_ON_EVERY_TARGET(Suite)                                            \
  INSTANTIATE_TEST_SUITE_P(On, Suite, testing::ValuesIn(bloomline::simd_targets()), \
                           [](const auto& target) { return std::string(target.param); })

/// Each twentieth of a sparse filter must have its share of the bits of `keys` distinct keys.
inline void expect_even_fill(const Filter& filter, size_t keys) {
  constexpr size_t kRegions = 20;
  const size_t region_lines = filter.lines().size() / kRegions;
  const auto share = static_cast<double>(keys * filter.shape().lines_per_key) / kRegions;
  for (size_t region = 0; region < kRegions; ++region) {
    double bits = 0;
    for (const Line& line : filter.lines().subspan(region * region_lines, region_lines)) {
      bits += std::popcount(line.words[0]);
    }
    EXPECT_NEAR(bits / share, 1, 0.02) << "in region " << region;
  }
}

/// An empty folder that goes away with this object.
class ScratchFolder {
 public:
  ScratchFolder() {
    std::string pattern = std::filesystem::temp_directory_path() / "bloomline-test-XXXXXX";
    if (mkdtemp(pattern.data()) == nullptr) throw FileError("create", pattern, errno);
    path_ = pattern;
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }
  [[nodiscard]] auto file_count() const {
    return std::distance(std::filesystem::directory_iterator(path_), {});
  }

 private:
  std::filesystem::path path_;
};

inline std::string read_file(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

inline void write_file(const std::filesystem::path& path, std::string_view content) {
  std::ofstream(path, std::ios::binary) << content;
}

}  // namespace bloomline::test
