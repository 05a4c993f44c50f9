#include "bloomline/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <random>
#include <string>

#include "bloomline/errors.h"
#include "bloomline/message.h"
#include "bloomline/temporary_file.h"
#include "common/linux.h"

namespace bloomline {
namespace {

namespace fs = std::filesystem;

// Some systems refuse to move 2 GiB or more in one call.
constexpr size_t kMostPerCall = size_t{1} << 30;
constexpr mode_t kNewFileMode = 0666;  // Less the umask.
constexpr mode_t kPrivateMode = 0600;

// Makes a system call, again if a signal interrupts it, and throws if it fails.
template <class Call>
auto checked(const char* action, const fs::path& name, const Call& call) {
  for (;;) {
    const auto result = call();
    if (result >= 0) return result;
    if (errno != EINTR) throw FileError(action, name, errno);
  }
}

// Whether `path` stands for one of this process's open descriptors, as /dev/fd/1 does.
bool names_descriptor(const fs::path& path) {
  std::error_code error;
  return fs::equivalent(path.parent_path(), "/dev/fd", error);
}

// Where a write to `path` would land, even if a link leads to a file that is yet to be made.
fs::path follow_links(const fs::path& path) {
  std::error_code error;
  fs::path target = fs::absolute(path, error);
  while (!names_descriptor(target)) {
    const fs::path next = fs::read_symlink(target, error);
    if (error) break;
    target = target.parent_path() / next;
  }
  return target;
}

fs::path unused_name_beside(const fs::path& target) {
  std::random_device random;
  return target.parent_path() / message(".bloomline-", std::hex, random(), random(), ".tmp");
}

// Gives `file` the owner, group and permissions of the old file at `path`, as far as this process
// may. Nobody gains access.
void copy_access(const fs::path& path, const struct stat& old, const File& file) {
  constexpr auto kSameOwner = static_cast<uid_t>(-1);
  constexpr auto kSameGroup = static_cast<gid_t>(-1);
  // Only root and the group's members can give a file to a group.
  std::ignore = fchown(file.descriptor(), kSameOwner, old.st_gid);
  struct stat now {};
  checked("create", path, [&] { return fstat(file.descriptor(), &now); });
  const bool same_group = now.st_gid == old.st_gid;

  copy_attributes(path, file);
  if (!copy_access_list(path, file, same_group)) {
    mode_t mode = old.st_mode & ACCESSPERMS;
    if (!same_group) {
      // The old group's members now count as "others", and the new group's members as "group". So
      // both classes get only the rights that both had.
      const mode_t common = (mode >> 3) & mode & S_IRWXO;
      mode = (mode & S_IRWXU) | (common << 3) | common;
    }
    fchmod(file.descriptor(), mode);  // Some file systems have no modes.
  }
  // Only root can give a file away. That comes last, since only the owner can do the above.
  std::ignore = fchown(file.descriptor(), old.st_uid, kSameGroup);
}

// Opens a folder for `fsync`. Returns nothing if we may write to the folder but not read it.
std::optional<File> open_to_sync(const fs::path& folder) {
  try {
    return File::open(folder, O_RDONLY | O_DIRECTORY);
  } catch (const FileError& error) {
    if (error.error_number() != EACCES && error.error_number() != EPERM) throw;
    return std::nullopt;
  }
}

// As `fsync`, but succeeds on a file system that does not support the call.
int sync_if_possible(const File& file) {
  const int result = fsync(file.descriptor());
  return result < 0 && (errno == EINVAL || errno == ENOTSUP || errno == ENOSYS) ? 0 : result;
}

}  // namespace

File File::open(const fs::path& path, int flags) {
  return {
      checked("open", path, [&] { return ::open(path.c_str(), flags | O_CLOEXEC, kNewFileMode); }),
      path};
}

File& File::operator=(File&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  std::swap(name_, other.name_);
  return *this;
}

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

uint64_t File::size() const {
  struct stat status {};
  checked("read", name_, [&] { return fstat(descriptor_, &status); });
  if (S_ISDIR(status.st_mode)) throw FileError("read", name_, EISDIR);
  if (!S_ISREG(status.st_mode))
    throw FileError("get the size of the pipe or device", name_, ESPIPE);
  return status.st_size;
}

size_t File::read(std::span<std::byte> buffer) const {
  size_t done = 0;
  while (done < buffer.size()) {
    const size_t want = std::min(buffer.size() - done, kMostPerCall);
    const size_t got =
        checked("read", name_, [&] { return ::read(descriptor_, buffer.data() + done, want); });
    if (got == 0) break;
    done += got;
  }
  return done;
}

void File::write(std::span<const std::byte> bytes) const {
  while (!bytes.empty()) {
    const size_t want = std::min(bytes.size(), kMostPerCall);
    bytes = bytes.subspan(
        checked("write", name_, [&] { return ::write(descriptor_, bytes.data(), want); }));
  }
}

void File::sync() const {
  checked("sync", name_, [&] { return sync_if_possible(*this); });
}

int create_temporary_file(const fs::path& folder) {
  int descriptor = create_nameless(folder, O_RDWR | O_EXCL, kPrivateMode);
  if (descriptor >= 0) return descriptor;
  // Not every file system has nameless files. This one has a name for a moment.
  std::string path = folder / "bloomline-XXXXXX";
  descriptor = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor >= 0) unlink(path.c_str());
  return descriptor;
}

AtomicFile::AtomicFile(const fs::path& path) : file_(create(path)) {}

AtomicFile::~AtomicFile() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

File AtomicFile::create(const fs::path& path) {
  struct stat old {};
  const bool exists = stat(path.c_str(), &old) == 0;
  if (!exists && (errno != ENOENT || path.empty())) throw FileError("write", path, errno);
  if (exists && !S_ISREG(old.st_mode)) return File::open(path, O_WRONLY);
  const fs::path target = follow_links(path);
  if (exists && names_descriptor(target)) {
    const int open_already = std::stoi(target.filename());
    return {checked("open", path, [&] { return fcntl(open_already, F_DUPFD_CLOEXEC, 0); }), path};
  }
  // A rename would replace even a file that its owner has made read-only.
  if (exists) checked("write", path, [&] { return access(path.c_str(), W_OK); });

  target_ = target;
  // Permissions are checked only when a file is opened. So the replacement starts private, or
  // someone could open it before it gets the old file's permissions.
  const mode_t mode = exists ? kPrivateMode : kNewFileMode;
  int descriptor = create_nameless(target_.parent_path(), O_WRONLY, mode);
  if (descriptor < 0) {
    const fs::path name = unused_name_beside(target_);
    descriptor = checked("create", path, [&] {
      return open(name.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
    });
    temporary_ = name;
  }
  File file(descriptor, path);
  try {
    if (exists) copy_access(path, old, file);
  } catch (...) {
    if (!temporary_.empty()) unlink(temporary_.c_str());
    throw;
  }
  return file;
}

void AtomicFile::commit() {
  if (target_.empty()) return;
  file_.sync();
  // Open the folder before the rename, so that the old file stays if that fails.
  const std::optional<File> folder = open_to_sync(target_.parent_path());
  if (temporary_.empty()) {
    const fs::path name = unused_name_beside(target_);
    checked("create", file_.name(), [&] { return name_nameless(file_.descriptor(), name); });
    temporary_ = name;
  }
  checked("replace", file_.name(), [&] { return rename(temporary_.c_str(), target_.c_str()); });
  temporary_.clear();
  // If the folder could not be opened, sync the file again. On a file system with a journal, that
  // stores the rename too.
  checked("sync the folder of the newly written", file_.name(),
          [&] { return sync_if_possible(folder ? *folder : file_); });
}

}  // namespace bloomline
