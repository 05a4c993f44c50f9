// Bytes put aside for later.
#pragma once

#include <bloomline/file.h>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string_view>

#include "bloomline/records/buffer.h"

namespace bloomline::records {

/// Keeps bytes in memory while they are few, and otherwise in a temporary file. The file has no
/// name, so it vanishes however the process ends.
class Spool {
 public:
  struct Settings {
    std::filesystem::path folder;
    size_t memory = 0;  ///< The most bytes to keep in memory.
  };

  explicit Spool(Settings settings) : settings_(std::move(settings)) {}

  /// Throws the error that a spool would, if it had to make a file in `folder`.
  static void check_folder(const std::filesystem::path& folder);

  [[nodiscard]] uint64_t size() const { return written_ + held_; }

  void append(std::string_view bytes);
  /// Appends a number in one to ten bytes, for `SpoolReader::number`.
  void append_number(uint64_t number);

  /// Fills `buffer` from `offset` on. The bytes must exist.
  void read(uint64_t offset, std::span<char> buffer) const;

 private:
  void write(std::string_view bytes);

  Settings settings_;
  std::optional<File> file_;
  uint64_t written_ = 0;  // The first bytes are in the file,
  Buffer tail_;           // and the last are here.
  size_t held_ = 0;
};

/// Reads a spool back from its start.
class SpoolReader {
 public:
  SpoolReader(const Spool& spool, size_t buffer_bytes)
      : spool_(&spool), buffer_bytes_(buffer_bytes) {}

  [[nodiscard]] bool at_end() const { return offset_ == spool_->size(); }

  uint64_t number();
  /// The next `size` bytes, valid until the next call.
  std::string_view bytes(size_t size);

 private:
  const Spool* spool_;
  size_t buffer_bytes_;
  uint64_t offset_ = 0;
  Buffer buffer_;
  std::string_view ahead_;  // The bytes from `offset_` on that are in the buffer.
};

}  // namespace bloomline::records
