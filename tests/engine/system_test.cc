// Container limits and cache sizes, read from made-up copies of /proc and /sys.
#include <unistd.h>

#include "common/system_files.h"
#include "tests/support/fixtures.h"

namespace bloomline::test {
namespace {

class SystemFiles : public testing::Test {
 protected:
  void put(const std::filesystem::path& name, const std::string& content) const {
    std::filesystem::create_directories(root / name.parent_path());
    write_file(root / name, content + "\n");
  }
  void join(const std::string& groups) const { put("proc/self/cgroup", groups); }
  void set(const std::string& name, const std::string& value) const {
    put("sys/fs/cgroup/" + name, value);
  }
  void set_version1_quota(const std::string& group, const std::string& microseconds) const {
    set(group + "/cpu.cfs_quota_us", microseconds);
    set(group + "/cpu.cfs_period_us", "100000");
  }
  [[nodiscard]] uint64_t cores() const { return control_group_cores(root.path()); }
  [[nodiscard]] uint64_t memory() const { return control_group_memory(root.path()); }

  ScratchFolder root;
};

TEST_F(SystemFiles, WithoutThemThereIsNoLimit) {
  EXPECT_EQ(cores(), kNoLimit);
  EXPECT_EQ(memory(), kNoLimit);
  EXPECT_EQ(listed_cache_bytes(root.path(), 2), 0);
}

TEST_F(SystemFiles, AContainerSeesItsOwnGroupAsTheRoot) {
  join("0::/");
  set("cpu.max", "max 100000");
  set("memory.max", "max");
  EXPECT_EQ(cores(), kNoLimit);
  EXPECT_EQ(memory(), kNoLimit);
  set("cpu.max", "150000 100000");
  set("memory.max", "268435456");
  EXPECT_EQ(cores(), 2);
  EXPECT_EQ(memory(), 256 << 20);
  set("cpu.max", "1000 100000");
  set("memory.high", "134217728");
  EXPECT_EQ(cores(), 1);
  EXPECT_EQ(memory(), 128 << 20);
}

TEST_F(SystemFiles, TheTightestOfNestedGroupsCounts) {
  join("0::/pods/a:b c/job");
  set("pods/cpu.max", "800000 100000");
  set("pods/a:b c/cpu.max", "300000 100000");
  set("pods/a:b c/job/cpu.max", "max 100000");
  set("pods/other/cpu.max", "100000 100000");
  set("pods/memory.max", "1000000");
  set("pods/a:b c/job/memory.max", "2000000");
  EXPECT_EQ(cores(), 3);
  EXPECT_EQ(memory(), 1'000'000);
}

TEST_F(SystemFiles, Version1HasATreeForEachController) {
  join("0::/\n5:cpuset:/elsewhere\n4:cpu,cpuacct:/a/b\n3:memory:/c");
  set_version1_quota("cpu,cpuacct", "-1");
  set_version1_quota("cpu,cpuacct/a/b", "-1");
  EXPECT_EQ(cores(), kNoLimit);
  set_version1_quota("cpu,cpuacct/a", "400000");
  set("memory/memory.limit_in_bytes", "9223372036854771712");
  set("memory/c/memory.limit_in_bytes", "5000000000");
  EXPECT_EQ(cores(), 4);
  EXPECT_EQ(memory(), 5'000'000'000);
}

TEST_F(SystemFiles, AContainerMayHaveOnlyItsPartOfTheTree) {
  set_version1_quota("cpu", "600000");
  set_version1_quota("cpu/job", "200000");
  join("4:cpuacct,cpu:/docker/1f2e");
  EXPECT_EQ(cores(), 6);
  join("4:cpuacct,cpu:/docker/1f2e/job");
  EXPECT_EQ(cores(), 2);
}

TEST_F(SystemFiles, CachesAreFoundByLevelAndHoldData) {
  const auto list = [&](int index, const char* level, const char* type, const char* size) {
    const std::string cache = "sys/devices/system/cpu/cpu0/cache/index" + std::to_string(index);
    put(cache + "/level", level);
    put(cache + "/type", type);
    put(cache + "/size", size);
  };
  list(0, "1", "Instruction", "32K");
  list(1, "1", "Data", "64K");
  list(2, "2", "Unified", "2048K");
  EXPECT_EQ(listed_cache_bytes(root.path(), 1), 64 << 10);
  EXPECT_EQ(listed_cache_bytes(root.path(), 2), 2 << 20);
  EXPECT_EQ(listed_cache_bytes(root.path(), 3), 0);
}

TEST(System, GivesNoMoreThanTheMachineAndItsContainerHave) {
  EXPECT_GT(available_memory(), 1 << 20);
  EXPECT_LE(available_memory(), control_group_memory("/"));
  EXPECT_LE(available_memory() / getpagesize(), sysconf(_SC_PHYS_PAGES));
  EXPECT_GE(available_threads(), 1);
  EXPECT_LE(available_threads(), control_group_cores("/"));
}

}  // namespace
}  // namespace bloomline::test
