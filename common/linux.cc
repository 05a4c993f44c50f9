#include "common/linux.h"

#include <cerrno>

#ifdef __linux__
#include <fcntl.h>
#include <linux/limits.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

#include "bloomline/errors.h"
#include "bloomline/message.h"

namespace bloomline {
namespace {

namespace fs = std::filesystem;

constexpr const char* kAccessList = "system.posix_acl_access";

// What `call` writes to a buffer, or nothing if it fails. The buffer is as large as Linux allows an
// attribute or a list of their names to be.
template <class Call>
std::optional<std::string> fetch(const Call& call) {
  std::string bytes(XATTR_SIZE_MAX, '\0');
  const ssize_t size = call(bytes.data(), bytes.size());
  if (size < 0) return std::nullopt;
  bytes.resize(size);
  return bytes;
}

std::optional<std::string> attribute(const fs::path& path, const char* name) {
  return fetch([&](char* value, size_t size) { return getxattr(path.c_str(), name, value, size); });
}

bool set_attribute(const File& file, const char* name, const std::string& value) {
  return fsetxattr(file.descriptor(), name, value.data(), value.size(), 0) == 0;
}

bool is_absent(int error) { return error == ENODATA || error == ENOTSUP; }

// Whether an attribute signs the old content or gives it privileges, and so must not be copied.
bool belongs_to_content(const std::string& name) {
  return name == "security.capability" || name == "security.ima" || name == "security.evm";
}

// Edits an access list for a file whose group could not be kept. The old group's members now fall
// under the entry for others, and the new group's members under the entry for the group. So each of
// those two entries keeps only the rights that all who move into it had before.
void narrow_for_another_group(std::string& list) {
  constexpr size_t kHeader = sizeof(posix_acl_xattr_header);
  std::vector<posix_acl_xattr_entry> entries((list.size() - kHeader) /
                                             sizeof(posix_acl_xattr_entry));
  std::memcpy(entries.data(), &list[kHeader], list.size() - kHeader);
  const auto common_to = [&](unsigned tags) {
    unsigned rights = ACL_READ | ACL_WRITE | ACL_EXECUTE;
    for (const auto& entry : entries) {
      if ((entry.e_tag & tags) != 0) rights &= entry.e_perm;
    }
    return rights;
  };
  const unsigned for_group = common_to(ACL_GROUP_OBJ | ACL_GROUP | ACL_OTHER);
  const unsigned for_others = common_to(ACL_GROUP_OBJ | ACL_MASK | ACL_OTHER);
  for (auto& entry : entries) {
    if (entry.e_tag == ACL_GROUP_OBJ) entry.e_perm = for_group;
    if (entry.e_tag == ACL_OTHER) entry.e_perm = for_others;
  }
  std::memcpy(&list[kHeader], entries.data(), list.size() - kHeader);
}

}  // namespace

unsigned allowed_cores() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 0;
}

uint64_t reported_cache_bytes([[maybe_unused]] unsigned level) {
#ifdef __GLIBC__
  return std::max(sysconf(level == 2 ? _SC_LEVEL2_CACHE_SIZE : _SC_LEVEL3_CACHE_SIZE), 0L);
#else
  return 0;
#endif
}

void advise_huge_pages(void* start, size_t bytes) { madvise(start, bytes, MADV_HUGEPAGE); }

int create_nameless(const fs::path& folder, int flags, mode_t mode) {
  if ((flags & O_EXCL) == 0 && access("/proc/self/fd", X_OK) != 0) return -1;
  return open(folder.c_str(), O_TMPFILE | O_CLOEXEC | flags, mode);
}

int name_nameless(int descriptor, const fs::path& name) {
  const std::string nameless = message("/proc/self/fd/", descriptor);
  return linkat(AT_FDCWD, nameless.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW);
}

void copy_attributes(const fs::path& from, const File& to) {
  const auto names =
      fetch([&](char* list, size_t size) { return listxattr(from.c_str(), list, size); });
  if (!names && !is_absent(errno)) throw FileError("list the attributes of", to.name(), errno);
  std::istringstream list(names.value_or(""));
  for (std::string name; std::getline(list, name, '\0');) {
    if (name == kAccessList || belongs_to_content(name)) continue;
    const std::optional<std::string> value = attribute(from, name.c_str());
    if (value && set_attribute(to, name.c_str(), *value)) continue;
    const int error = errno;
    // Those named "system." hold other kinds of access list, such as that of NFS.
    const bool may_skip = (error == EPERM || error == EACCES) && !name.starts_with("system.");
    if (!may_skip && !is_absent(error)) {
      throw FileError("keep the attribute " + name + " of", to.name(), error);
    }
  }
}

bool copy_access_list(const fs::path& from, const File& to, bool same_group) {
  if (std::optional<std::string> list = attribute(from, kAccessList)) {
    if (!same_group) narrow_for_another_group(*list);
    if (set_attribute(to, kAccessList, *list)) return true;
  } else if (is_absent(errno)) {
    // The old file has no list, so remove any that the new one inherited from its folder. Look
    // first, since some file systems fail to remove a list that is not there.
    if (fgetxattr(to.descriptor(), kAccessList, nullptr, 0) < 0 && is_absent(errno)) return false;
    if (fremovexattr(to.descriptor(), kAccessList) == 0) return false;
  }
  throw FileError("keep the access control list of", to.name(), errno);
}

}  // namespace bloomline

#else

namespace bloomline {

unsigned allowed_cores() { return 0; }
uint64_t reported_cache_bytes(unsigned) { return 0; }
void advise_huge_pages(void*, size_t) {}
int create_nameless(const std::filesystem::path&, int, mode_t) { return -1; }
int name_nameless(int, const std::filesystem::path&) { return errno = ENOSYS, -1; }
void copy_attributes(const std::filesystem::path&, const File&) {}
bool copy_access_list(const std::filesystem::path&, const File&, bool) { return false; }

}  // namespace bloomline

#endif
