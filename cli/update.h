// Changing filters and their files.
#pragma once

#include <bloomline/envelope.h>
#include <bloomline/file.h>
#include <bloomline/growing_filter.h>

#include <optional>
#include <string>

#include "cli/backend.h"
#include "cli/records.h"

namespace bloomline::cli {

/// Keeps other writers of a filter's file waiting, so that none undoes the work of another. Readers
/// need no lock, since the file is replaced atomically. A file that does not exist has no lock.
class WriteLock {
 public:
  explicit WriteLock(const std::string& path);

  /// Loads a filter that will go into the new file. If it is the locked file itself, that is read
  /// through the locked descriptor, as network file systems require, and it is an error if the file
  /// system has no locks. Nothing is mapped: a mapped file that shrinks would kill the process.
  [[nodiscard]] AnyFilter load(const std::string& path) const;

  /// Reads the locked file from its start. Throws if the file system has no locks. Readers are
  /// independent of each other, and must not outlive the lock.
  [[nodiscard]] format::Reader read() const;

  /// Drops the locked file from the system's cache. Replacing the file would otherwise wait for
  /// that.
  void uncache() const;

 private:
  std::optional<File> file_;
  bool is_locked_ = false;
};

/// Throws if `path` could not be saved to, so that no work is done in vain.
void check_writable(const std::string& path);

/// `filter` with all keys of `input` added, though that may overfill it.
Filter add_all(Filter filter, const Input& input, Backend backend);
GrowingFilter add_all(GrowingFilter filter, const Input& input);

/// Throws for a growing filter, which can neither be merged nor be copied by --like.
Filter require_fixed(AnyFilter filter, const std::string& path);

/// Saves the filter, or if it is overfilled, throws an error that ends with `remedy`.
void save_unless_overfilled(Filter& filter, const std::string& path, std::string_view remedy);
void save_unless_overfilled(const GrowingFilter& filter, const std::string& path);

}  // namespace bloomline::cli
