// A saved set as a stream of encoded keys, for sets that need not fit in memory. These are the
// files of `Set::save` and `Set::load`. docs/exact.md has the layout, and key_encoder.h the keys.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "bloomline/envelope.h"
#include "bloomline/file.h"
#include "bloomline/key_type.h"

namespace bloomline {

/// The longest note that a saved set can carry. `Set::load` ignores it, and `Set::save` writes
/// none.
inline constexpr size_t kMostNoteBytes = 1 << 16;

/// Writes a set to a new, regular file, such as that of an `AtomicFile`. Throws `FileError`.
class SetWriter {
 public:
  /// For a compound key, `key_type` is written now, so it must be final. For one column, `finish`
  /// writes the type.
  SetWriter(const File& file, const KeyType& key_type) : writer_(file, key_type) {}

  /// Keys may come in any order, but each only once.
  void append(std::string_view key);

  /// Appends all keys of another saved set, without parsing them. Throws `FormatError` if that file
  /// is damaged.
  void append_all(format::Reader set);

  /// Completes the file. Throws `ArgumentError` for a note of over `kMostNoteBytes`.
  void finish(const KeyType& key_type, std::string_view note = {});

 private:
  void flush();

  format::Writer writer_;
  std::string buffer_;
  uint64_t size_ = 0;
};

/// Reads a saved set from start to end. Every call throws `FormatError` with the cause, or
/// `FileError`. The checksum is verified last, so trust no key until `next` has returned none.
class SetReader {
 public:
  /// Takes about twice `buffer_bytes` of memory, or as much as the longest key needs.
  explicit SetReader(format::Reader reader, size_t buffer_bytes = 256 << 10);

  [[nodiscard]] const KeyType& key_type() const { return reader_.header().key_type; }
  /// The number of keys.
  [[nodiscard]] uint64_t size() const { return reader_.header().parameters.capacity; }

  /// The next keys, which are good until the next call. There are none only at the end.
  std::span<const std::string_view> next();

  /// The writer's note, once `next` has returned no keys.
  [[nodiscard]] const std::string& note() const { return note_; }

  /// Throws `FormatError` with the file's name and then `problem`, as in "is invalid: ...".
  [[noreturn]] void fail(std::string_view problem) const { reader_.fail(problem); }

 private:
  void refill();
  size_t split_keys();
  void finish();
  [[noreturn]] void refuse(std::string_view problem);

  format::Reader reader_;
  size_t buffer_bytes_;
  std::string buffer_;
  size_t split_bytes_ = 0;      // Those at the start of `buffer_` that were given out as keys.
  uint64_t missing_bytes_ = 0;  // How many bytes of the next key are not yet in `buffer_`.
  uint64_t unread_bytes_;       // The bytes of keys still in the file. The note is not counted.
  uint64_t keys_read_ = 0;
  bool is_finished_ = false;
  std::vector<std::string_view> keys_;
  std::string note_;
};

}  // namespace bloomline
