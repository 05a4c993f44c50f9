#include "bloomline/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <random>

#include "bloomline/errors.h"
#include "common/message.h"

namespace bloomline {
namespace {

namespace fs = std::filesystem;

// Some systems refuse to move 2 GiB or more in one call.
constexpr size_t kMostPerCall = size_t{1} << 30;
constexpr mode_t kNewFileMode = 0666;  // Less the umask.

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

// A file with no name leaves nothing behind if the process is killed. Returns -1 where the system
// cannot make one, or could not name it later.
int create_nameless([[maybe_unused]] const fs::path& folder, [[maybe_unused]] mode_t mode) {
#ifdef O_TMPFILE
  if (access("/proc/self/fd", X_OK) == 0) {
    return open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
  }
#endif
  return -1;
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
  checked("sync", name_, [&] { return fsync(descriptor_); });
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
  const mode_t mode = exists ? old.st_mode & ACCESSPERMS : kNewFileMode;
  int descriptor = create_nameless(target_.parent_path(), mode);
  if (descriptor < 0) {
    const fs::path name = unused_name_beside(target_);
    descriptor = checked("create", path, [&] {
      return open(name.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
    });
    temporary_ = name;
  }
  if (exists) {
    // As far as the system lets us: only root gives a file away, and some file systems have no
    // modes. The umask may have narrowed `mode` above, but never widened it.
    if (fchown(descriptor, old.st_uid, old.st_gid) != 0) {
      std::ignore = fchown(descriptor, static_cast<uid_t>(-1), old.st_gid);
    }
    fchmod(descriptor, mode);
  }
  return {descriptor, path};
}

void AtomicFile::commit() {
  if (target_.empty()) return;
  file_.sync();
  if (temporary_.empty()) {
    const std::string nameless = message("/proc/self/fd/", file_.descriptor());
    const fs::path name = unused_name_beside(target_);
    checked("create", file_.name(), [&] {
      return linkat(AT_FDCWD, nameless.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW);
    });
    temporary_ = name;
  }
  checked("replace", file_.name(), [&] { return rename(temporary_.c_str(), target_.c_str()); });
  temporary_.clear();
  File::open(target_.parent_path(), O_RDONLY | O_DIRECTORY).sync();
}

}  // namespace bloomline
