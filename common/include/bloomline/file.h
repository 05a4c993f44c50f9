// Reading, writing and replacing files, with every system call checked.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <utility>

namespace bloomline {

/// Owns a file descriptor. Every failure is a `FileError` that names the file.
class File {
 public:
  /// Takes over `descriptor`. `name` is for messages.
  File(int descriptor, std::filesystem::path name)
      : descriptor_(descriptor), name_(std::move(name)) {}
  /// Opens `path` with the flags of `open(2)`.
  static File open(const std::filesystem::path& path, int flags);

  File(File&& other) noexcept
      : descriptor_(std::exchange(other.descriptor_, -1)), name_(std::move(other.name_)) {}
  File& operator=(File&& other) noexcept;
  ~File();

  [[nodiscard]] int descriptor() const { return descriptor_; }
  [[nodiscard]] const std::filesystem::path& name() const { return name_; }

  /// The size of a regular file. Throws for a folder, a pipe or a device.
  [[nodiscard]] uint64_t size() const;

  /// Fills `buffer`, or as much of it as the file has left, and returns that number of bytes.
  [[nodiscard]] size_t read(std::span<std::byte> buffer) const;
  void write(std::span<const std::byte> bytes) const;
  /// Waits until the content is on the disk. Does nothing on a file system without `fsync`.
  void sync() const;

 private:
  int descriptor_;
  std::filesystem::path name_;
};

/// A file that takes the place of `path` at `commit`, and not before: whatever fails, and whenever
/// the process dies, `path` holds either all of its old content or all of the new.
///
/// The new file gets the old one's owner, group, mode, access control list and extended attributes.
/// Where this process may not keep the group, rights are narrowed so that nobody gains access.
///
/// A symbolic link is followed. A device, a pipe or an open descriptor such as /dev/stdout cannot
/// be replaced, so it is written in place.
class AtomicFile {
 public:
  explicit AtomicFile(const std::filesystem::path& path);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  /// Discards what was not committed.
  ~AtomicFile();

  [[nodiscard]] const File& file() const { return file_; }

  /// Syncs the content, renames it into place and syncs the folder.
  void commit();

 private:
  File create(const std::filesystem::path& path);

  std::filesystem::path target_;     // Empty when writing in place.
  std::filesystem::path temporary_;  // Empty while the new file has no name.
  File file_;
};

}  // namespace bloomline
