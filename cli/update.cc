#include "cli/update.h"

#include <bloomline/errors.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <utility>

#include "cli/records.h"

namespace bloomline::cli {

WriteLock::WriteLock(const std::string& path) {
  // The holder before us replaces the file, which leaves our lock on one that has lost its name.
  struct stat named {};
  struct stat locked {};
  while (stat(path.c_str(), &named) == 0 && S_ISREG(named.st_mode)) {
    if (file_ && named.st_dev == locked.st_dev && named.st_ino == locked.st_ino) return;
    file_.reset();
    file_ = File::open(path, O_RDWR);  // NFS locks only what is open for writing.
    if (flock(file_->descriptor(), LOCK_EX) != 0 || fstat(file_->descriptor(), &locked) != 0) {
      throw FileError("lock", path, errno);
    }
  }
}

void check_writable(const std::string& path) {
  if (path == "-") throw ArgumentError("a filter is saved to a file, and - is not one");
  // Opening a pipe for a trial would end it for its reader.
  if (std::error_code error; !std::filesystem::is_fifo(path, error)) const AtomicFile trial(path);
}

Filter add_all(Filter filter, const Input& input, Backend backend) {
  const Pass pass{.label = "Adding", .seed = filter.shape().seed};
  const std::unique_ptr placed = place(std::move(filter), backend);
  scan(input, pass, {in_order([&](const Block& block) { placed->add(block.keys()); })});
  return std::move(*placed).release();
}

void save_unless_overfilled(Filter& filter, const std::string& path, std::string_view remedy) {
  try {
    // This changes no bit, but measures the fill. Only now, with all keys in, can the error tell
    // the capacity that they need.
    filter.unite(filter);
  } catch (const OverfillError& error) {
    throw Error(fmt::format("{}. Nothing was written to {}; {}", error.what(), path, remedy));
  }
  filter.save(path);
}

}  // namespace bloomline::cli
