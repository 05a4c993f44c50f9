// Bytes that are put aside in a temporary file, and read back once in the same order.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include "bloomline/errors.h"
#include "bloomline/file.h"

namespace bloomline {

/// A temporary file could not be made, written or read.
class SpillError : public FileError {
 public:
  using FileError::FileError;
};

/// A temporary file, which is made at the first write. It has no name, so it vanishes however the
/// process ends. Any number of threads may use it at once. Every call throws `SpillError`.
class SpillFile {
 public:
  explicit SpillFile(std::filesystem::path folder) : folder_(std::move(folder)) {}

  /// Throws the error that the first write to a file in `folder` would, so that it is noticed
  /// early.
  static void check_folder(const std::filesystem::path& folder);

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
  [[nodiscard]] uint64_t size() const { return size_; }

  /// Sets aside room at the end, and returns its offset.
  uint64_t extend(uint64_t bytes) { return size_.fetch_add(bytes); }
  void write(uint64_t offset, std::string_view bytes);
  /// Fills `buffer`. Those bytes must have been written.
  void read(uint64_t offset, std::span<char> buffer) const;

 private:
  std::filesystem::path folder_;
  std::mutex creating_;
  std::optional<File> file_;
  std::atomic<uint64_t> size_ = 0;
};

/// The most bytes that `put_number` writes.
inline constexpr size_t kMostNumberBytes = 10;

/// Writes seven bits to a byte, lowest first, and returns the end. Bit 7 says that more follow.
inline char* put_number(uint64_t number, char* out) {
  for (; number >= 0x80; number >>= 7) *out++ = static_cast<char>(number | 0x80);
  *out++ = static_cast<char>(number);
  return out;
}

/// Reads what `put_number` wrote, and moves `at` past it.
inline uint64_t take_number(const char*& at) {
  uint64_t number = 0;
  for (unsigned shift = 0;; shift += 7) {
    const auto byte = static_cast<uint8_t>(*at++);
    number |= uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) [[likely]] {
      return number;
    }
  }
}

/// A sequence of pieces, which stay in a buffer until it is full and then go to the file as one
/// chunk. Many tapes can share a file, so hundreds of them take one descriptor. Each chunk holds
/// the place of the next, so a tape's memory does not grow with its length.
class Tape {
 public:
  /// The file must outlive the tape.
  Tape(SpillFile& file, size_t buffer_bytes) : file_(&file), capacity_(buffer_bytes) {}

  /// The bytes so far.
  [[nodiscard]] uint64_t size() const { return written_ + held_; }
  /// How many more bytes can be appended before any piece leaves the buffer.
  [[nodiscard]] size_t room() const { return room_; }

  /// Appends a piece for the caller to fill, which must fit an empty buffer.
  char* extend(size_t bytes) {
    if (bytes > room_) [[unlikely]] {
      start_chunk();
    }
    room_ -= bytes;
    return pieces() + std::exchange(held_, held_ + bytes);
  }

  /// Appends `head` and `rest` as one piece, of any size.
  void append(std::string_view head, std::string_view rest = {});

  /// Writes out the buffer, and frees it.
  void seal();

  /// Reads a tape that is complete and outlives it.
  class Reader;

 private:
  // Where a chunk lies. In the file, the link to the next chunk comes before a chunk's pieces.
  struct Link {
    uint64_t offset = 0;
    uint64_t bytes = 0;  // Of the pieces; 0 if there is no such chunk.
  };

  [[nodiscard]] char* pieces() const { return buffer_.get() + sizeof(Link); }
  void start_chunk();
  void flush();
  void link(const Link& chunk);

  SpillFile* file_;
  size_t capacity_;
  std::unique_ptr<char[]> buffer_;  // An empty link, and then `held_` bytes.
  size_t held_ = 0;
  size_t room_ = 0;
  uint64_t written_ = 0;
  Link first_;
  uint64_t last_offset_ = 0;
};

class Tape::Reader {
 public:
  explicit Reader(const Tape& tape) : tape_(&tape), next_(tape.first_) {}

  /// Whole pieces, which are good until the next call. It is empty only at the end.
  std::string_view next_chunk();

  /// These read a number that `put_number` wrote, or `size` bytes. Do not mix them with
  /// `next_chunk`. No call may pass the end of a piece. The bytes are good until a later piece is
  /// read.
  uint64_t number() { return take_number(cursor()); }
  std::string_view bytes(size_t size) {
    if (size == 0) return "";
    const char*& at = cursor();
    return {std::exchange(at, at + size), size};
  }

 private:
  const char*& cursor() {
    if (at_ == end_) [[unlikely]] {
      const std::string_view chunk = next_chunk();
      at_ = chunk.data();
      end_ = at_ + chunk.size();
    }
    return at_;
  }

  const char* at_ = nullptr;
  const char* end_ = nullptr;
  const Tape* tape_;
  Link next_;
  bool has_read_buffer_ = false;
  std::unique_ptr<char[]> buffer_;
  size_t capacity_ = 0;
};

}  // namespace bloomline
