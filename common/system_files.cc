#include "common/system_files.h"

#include <algorithm>
#include <fstream>
#include <string>
#include <vector>

#include "bloomline/parallel.h"

namespace bloomline {
namespace {

namespace fs = std::filesystem;

// The number that starts the file, or 0 if there is none. "max" and "-1" both mean no limit.
uint64_t number_in(const fs::path& path) {
  int64_t number = 0;
  std::ifstream(path) >> number;
  return std::max<int64_t>(number, 0);
}

// `mount`, and each folder on the way from there down to `group`.
std::vector<fs::path> folders_down_to(const fs::path& mount, const fs::path& group) {
  // A container may have only its own part of the tree: if /docker/a is what is mounted, the group
  // /docker/a/b is the folder b. So leading names are dropped until the rest exists.
  for (auto first = group.begin(); first != group.end(); ++first) {
    std::vector<fs::path> folders{mount};
    for (auto name = first; name != group.end(); ++name) folders.push_back(folders.back() / *name);
    std::error_code error;
    if (fs::exists(folders.back(), error)) return folders;
  }
  return {mount};
}

// The folders of the control groups in which `controller` limits this process.
struct Groups {
  std::vector<fs::path> folders;
  bool version1 = false;
};

Groups groups_of(const fs::path& root, const std::string& controller) {
  // A line reads "4:cpu,cpuacct:/group" in version 1, and "0::/group" in version 2. A system may
  // have both, and then a controller that has a line of its own is under version 1.
  const fs::path mounts = root / "sys/fs/cgroup";
  std::ifstream lines(root / "proc/self/cgroup");
  fs::path version2_group;
  for (std::string id, controllers, group; std::getline(lines, id, ':') &&
                                           std::getline(lines, controllers, ':') &&
                                           std::getline(lines, group);) {
    const fs::path relative = fs::path(group).relative_path();
    if (controllers.empty()) version2_group = relative;
    if (("," + controllers + ",").find("," + controller + ",") != std::string::npos) {
      std::error_code error;
      const bool own_name = fs::exists(mounts / controller, error);
      return {folders_down_to(mounts / (own_name ? controller : controllers), relative), true};
    }
  }
  return {folders_down_to(mounts, version2_group), false};
}

}  // namespace

uint64_t control_group_cores(const fs::path& root) {
  const Groups groups = groups_of(root, "cpu");
  uint64_t least = kNoLimit;
  for (const fs::path& folder : groups.folders) {
    uint64_t quota = 0;
    uint64_t period = 0;
    if (groups.version1) {
      quota = number_in(folder / "cpu.cfs_quota_us");
      if (quota > 0) period = number_in(folder / "cpu.cfs_period_us");
    } else {
      std::ifstream(folder / "cpu.max") >> quota >> period;
    }
    if (quota > 0 && period > 0) least = std::min<uint64_t>(least, divide_up(quota, period));
  }
  return least;
}

uint64_t control_group_memory(const fs::path& root) {
  const Groups groups = groups_of(root, "memory");
  uint64_t least = kNoLimit;
  const auto lower_to = [&](const fs::path& file) {
    if (const uint64_t bytes = number_in(file); bytes > 0) least = std::min(least, bytes);
  };
  for (const fs::path& folder : groups.folders) {
    if (groups.version1) {
      lower_to(folder / "memory.limit_in_bytes");
    } else {
      lower_to(folder / "memory.max");
      lower_to(folder / "memory.high");  // Past this one a process is not killed, but it crawls.
    }
  }
  return least;
}

uint64_t listed_cache_bytes(const fs::path& root, unsigned level) {
  for (unsigned index = 0;; ++index) {
    const fs::path cache =
        root / "sys/devices/system/cpu/cpu0/cache" / ("index" + std::to_string(index));
    const uint64_t its_level = number_in(cache / "level");
    if (its_level == 0) return 0;
    if (its_level != level) continue;
    std::string type;
    std::ifstream(cache / "type") >> type;
    if (type != "Instruction") return number_in(cache / "size") << 10;  // It reads "1024K".
  }
}

}  // namespace bloomline
