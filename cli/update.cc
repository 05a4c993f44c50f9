#include "cli/update.h"

#include <bloomline/errors.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <utility>

#include "cli/records.h"

namespace bloomline::cli {

WriteLock::WriteLock(const std::string& path) {
  // While we wait for the lock, its holder may replace the file. Then we must lock the new one.
  struct stat named {};
  struct stat locked {};
  while (stat(path.c_str(), &named) == 0 && S_ISREG(named.st_mode)) {
    if (file_ && named.st_dev == locked.st_dev && named.st_ino == locked.st_ino) return;
    file_.reset();
    file_ = File::open(path, O_RDWR);  // NFS locks only what is open for writing.
    is_locked_ = flock(file_->descriptor(), LOCK_EX) == 0;
    const bool has_no_locks = errno == ENOSYS || errno == ENOLCK || errno == EOPNOTSUPP;
    if ((!is_locked_ && !has_no_locks) || fstat(file_->descriptor(), &locked) != 0) {
      throw FileError("lock", path, errno);
    }
  }
}

AnyFilter WriteLock::load(const std::string& path) const {
  std::error_code error;
  const bool is_ours = file_ && std::filesystem::equivalent(path, file_->name(), error);
  return load_any_filter(is_ours ? read() : format::Reader(std::filesystem::path(path)));
}

void WriteLock::uncache() const {
#ifdef POSIX_FADV_DONTNEED
  posix_fadvise(file_.value().descriptor(), 0, 0, POSIX_FADV_DONTNEED);
#endif
}

format::Reader WriteLock::read() const {
  const std::string path = file_.value().name();
  if (!is_locked_) {
    throw Error(fmt::format(
        "cannot lock {}: its file system has no locks, so another writer's keys could be lost; "
        "change a copy on a local disk, or merge into a new file",
        path));
  }
  const auto read_on = [this, place = off_t{0}](std::span<std::byte> bytes) mutable {
    size_t done = 0;
    while (done < bytes.size()) {
      const ssize_t count = pread(file_->descriptor(), &bytes[done], bytes.size() - done, place);
      if (count == 0) break;
      if (count < 0 && errno == EINTR) continue;
      if (count < 0) throw FileError("read", file_->name(), errno);
      done += count;
      place += count;
    }
    return done;
  };
  return {read_on, file_->size(), path};
}

void check_writable(const std::string& path) {
  if (path == "-") throw ArgumentError("a filter is saved to a file, and - is not one");
  if (compression_named(path) != Compression::kNone) {
    throw ArgumentError(fmt::format(
        "a filter is saved uncompressed, so {} would be misnamed; name it as in keys.bloom", path));
  }
  // A named pipe is not tried, since closing it again would end its reader's input.
  if (std::error_code error; !std::filesystem::is_fifo(path, error)) const AtomicFile trial(path);
}

Filter add_all(Filter filter, const Input& input, Backend backend) {
  const Pass pass{.label = "Adding", .seed = filter.shape().seed};
  const std::unique_ptr placed = place(std::move(filter), backend);
  scan(input, pass, {in_order([&](const Block& block) { placed->add(block.keys()); })});
  return std::move(*placed).release();
}

GrowingFilter add_all(GrowingFilter filter, const Input& input) {
  const Step add = in_order([&](const Block& block) {
    filter.add(block.keys(), {.threads = 1, .allow_overfill = true});
  });
  scan(input, {.label = "Adding", .seed = filter.growth().seed}, {add});
  return filter;
}

Filter require_fixed(AnyFilter filter, const std::string& path) {
  if (auto* fixed = std::get_if<Filter>(&filter)) return std::move(*fixed);
  throw Error(fmt::format(
      "{0} is a growing filter, and those cannot merge; give it the other keys with `bloomline add "
      "{0} FILE`, or build all the filters with one --capacity",
      path));
}

void save_unless_overfilled(const GrowingFilter& filter, const std::string& path) {
  try {
    filter.check_fill();
  } catch (const OverfillError& error) {  // Only a filter from C++ or Python has a limit.
    throw Error(fmt::format("{}. Nothing was written to {}; `build --grow` makes one with no limit",
                            error.what(), path));
  }
  filter.save(path);
}

void save_unless_overfilled(Filter& filter, const std::string& path, std::string_view remedy) {
  try {
    filter.check_fill();  // Only with all keys in can the error tell the capacity that they need.
  } catch (const OverfillError& error) {
    throw Error(fmt::format("{}. Nothing was written to {}; {}", error.what(), path, remedy));
  }
  filter.save(path);
}

}  // namespace bloomline::cli
