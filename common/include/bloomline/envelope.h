// What every saved file has around its content: a header, the key type and two checksums.
// docs/spec.md has the layout.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "bloomline/file.h"
#include "bloomline/key_type.h"
#include "bloomline/memory.h"
#include "bloomline/sizing.h"

namespace bloomline::format {

inline constexpr uint32_t kVersion = 2;
inline constexpr size_t kHeaderBytes = 64;

/// The numbers are part of the file format.
enum class Content : uint8_t { kFilter = 1, kGrowingFilter = 2, kSet = 3 };

/// "filter", "growing filter" or "set".
std::string_view to_string(Content content);

struct Header {
  Content content = Content::kFilter;
  KeyType key_type = {};
  /// A filter's parameters. A growing filter or a set keeps other numbers here, and checks them.
  Parameters parameters = {};
};

/// The bytes before the body, a multiple of 64: the header, and the types of a compound key.
uint64_t body_offset(const KeyType& key_type);

/// Whether a file that starts with these bytes (8 are enough) claims to be one of Bloomline's.
bool has_signature(std::span<const std::byte> start);

/// A body that lies in memory, in pieces.
using Pieces = std::span<const std::span<const std::byte>>;

/// Replaces the file at `path` atomically. Throws `FileError`.
void save(const Header& header, Pieces body, const std::filesystem::path& path);

/// Writes what `save` would. Throws `ArgumentError` unless `bytes` has exactly that size.
void write(const Header& header, Pieces body, std::span<std::byte> bytes);

class Checksum;

/// Writes a body that does not fit in memory to a new, regular file. Throws `FileError`.
class Writer {
 public:
  Writer(const File& file, const KeyType& key_type);
  ~Writer();

  /// Nothing is buffered, so pass large pieces.
  void append(std::span<const std::byte> bytes);

  /// Writes the header. A compound key type must be the one that the constructor was given.
  void finish(const Header& header);

 private:
  const File& file_;
  std::vector<std::byte> column_list_;
  std::unique_ptr<Checksum> checksum_;
};

/// Reads a saved file from start to end. Every call throws `FormatError` with the cause, or
/// `FileError`. Nothing that was read can be trusted until `finish` or `map` has returned.
class Reader {
 public:
  /// Fills a buffer with the next bytes, or with all that are left, and returns their number.
  using Source = std::function<size_t(std::span<std::byte>)>;

  /// These read and verify the header.
  explicit Reader(const std::filesystem::path& path);
  /// The file must be at its start.
  explicit Reader(File file);
  /// The bytes must outlive the reader. The name is for messages.
  explicit Reader(std::span<const std::byte> bytes, std::string name = "the data");
  /// For `size` bytes from anywhere else, such as the file system of a database.
  Reader(Source source, uint64_t size, std::string name);
  Reader(Reader&& other) noexcept;
  ~Reader();

  [[nodiscard]] const Header& header() const { return header_; }
  [[nodiscard]] uint64_t body_bytes() const { return size_ - body_offset_; }

  /// Throws unless the file has this content. The message says what it has instead.
  void expect(Content content) const;
  /// Throws unless the body has this size. Call it before allocating by the header's numbers.
  void expect_body_bytes(uint64_t bytes) const;

  /// Fills `bytes` with the next part of the body.
  void read(std::span<std::byte> bytes);

  /// Verifies the checksum, once all of the body has been read.
  void finish();

  /// Maps the whole file and verifies its checksum. The body is its last `body_bytes()` bytes. Call
  /// this in place of `read` and `finish`.
  [[nodiscard]] std::shared_ptr<const Memory> map();

  /// Throws `FormatError` with the file's name and then `problem`, as in "is invalid: ...".
  [[noreturn]] void fail(std::string_view problem) const;

 private:
  void read_header();
  size_t take(std::span<std::byte> bytes);
  [[noreturn]] void fail_for_size(uint64_t size, uint64_t expected) const;
  void verify(uint64_t checksum) const;

  std::optional<File> file_;
  Source source_;  // If there is no file.
  std::string name_;
  uint64_t size_;
  uint64_t position_ = 0;
  uint64_t body_offset_ = kHeaderBytes;
  Header header_;
  uint64_t expected_checksum_ = 0;
  std::unique_ptr<Checksum> checksum_;
};

}  // namespace bloomline::format
