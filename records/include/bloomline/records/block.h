// The unit of work: some consecutive records of one file.
#pragma once

#include <bloomline/hashing.h>
#include <bloomline/keys.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "bloomline/records/buffer.h"

namespace bloomline::records {

class Layout;

/// `hash_keys`, or something worse in a test.
using Hasher = void (*)(const Keys& keys, uint64_t seed, std::span<uint64_t> hashes, size_t first);

/// One thread fills a block again and again, so that it stays in that core's cache.
struct Block {
  /// Parsers may read this far past the end of `text`.
  static constexpr size_t kPadding = 64;

  // Set by `Reader::read`.
  std::shared_ptr<const Layout> layout;
  std::string_view file_name;
  std::string header;  ///< The rows up to a table's header, in the first block of the input alone.
  Buffer buffer;
  std::string_view text;       ///< Whole records, at the start of `buffer`.
  std::vector<uint32_t> ends;  ///< Where each of them ends; empty for raw keys.
  uint64_t first_line = 0;
  uint64_t first_number = 0;  ///< Records have ascending numbers, the same in every pass.

  // Set by `Layout::parse`. Raw keys have neither records nor fields.
  std::vector<std::string_view> records;  ///< With their line ends.
  std::vector<std::string_view> fields;   ///< The text of each record's key.
  Buffer unescaped;                       ///< Holds the fields that are not in `text` as they are.
  std::span<const uint64_t> numbers;      ///< Each key's `spec::canonical`, unless keys are text.
  std::vector<uint64_t> parsed;           ///< Holds the numbers that are not in `text`.
  KeyKind kind = KeyKind::kBytes;

  // Set by `hash`.
  uint64_t seed = 0;
  std::vector<uint64_t> hashes;
  std::vector<uint8_t> validity;  ///< Empty unless some key is blank.

  // For the steps of a scan.
  std::vector<uint8_t> flags;  ///< One for each key.
  bool skipped = false;        ///< Set this to leave out the remaining steps.

  [[nodiscard]] size_t size() const {
    return kind == KeyKind::kBytes ? fields.size() : numbers.size();
  }
  [[nodiscard]] bool is_raw() const { return records.size() < size(); }

  [[nodiscard]] std::string_view record(size_t i) const { return is_raw() ? key(i) : records[i]; }

  /// Bytes that are equal if and only if the keys are. A blank is the empty string.
  [[nodiscard]] std::string_view key(size_t i) const {
    if (kind == KeyKind::kBytes || (!is_raw() && fields[i].empty())) return fields[i];
    return {reinterpret_cast<const char*>(&numbers[i]), sizeof(uint64_t)};
  }

  void hash(uint64_t new_seed, Hasher hasher);

  /// The keys, with a blank as a key like any other.
  [[nodiscard]] Keys keys_with_blanks() const { return Keys::hashed(hashes, seed, kind); }
  /// The keys, with a blank as a null.
  [[nodiscard]] Keys keys() const {
    return validity.empty() ? keys_with_blanks() : keys_with_blanks().with_validity(validity);
  }

  /// Throws an error that names the file, and the line in which `record` starts.
  [[noreturn]] void fail(std::string_view record, std::string_view problem) const;
};

}  // namespace bloomline::records
