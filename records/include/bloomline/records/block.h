// The unit of work: some consecutive records of one file.
#pragma once

#include <bloomline/hashing.h>
#include <bloomline/keys.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "bloomline/records/buffer.h"
#include "bloomline/records/heading.h"

namespace bloomline::records {

class Layout;
struct KeyScratch;

/// Each thread reuses one block for all that it reads, so the memory stays in that core's cache.
struct Block {
  /// Parsers may read this far past the end of `text`.
  static constexpr size_t kPadding = 64;

  // Set by `Reader::read`.
  std::shared_ptr<const Layout> layout;
  std::shared_ptr<const Heading> heading;
  size_t file = 0;  ///< The index of its file in the input.
  std::string_view file_name;
  bool starts_file = false;  ///< Each file starts with a block that has no records.
  uint64_t index = 0;        ///< Counts the input's blocks, alike in every pass.
  Buffer buffer;
  std::string_view text;       ///< Whole records, at the start of `buffer`.
  std::vector<uint32_t> ends;  ///< Where each of them ends; empty for raw keys.
  uint64_t first_line = 0;
  uint64_t first_number = 0;  ///< Records have ascending numbers, the same in every pass.

  // Set by `Layout::parse`. Raw keys have neither records nor columns.
  std::vector<std::string_view> records;  ///< With their line ends.
  /// For each column of the key, its text in each record. A whole record counts as one column.
  /// Where JSON has null or nothing, and not "", the text has no `data()`.
  std::vector<std::vector<std::string_view>> columns;
  Buffer unescaped;  ///< Holds the values that had to be rewritten, as `a""b` to `a"b`.

  // Set by `make_keys`.
  /// The keys as exact comparisons take them (see key_encoder.h). A null is the empty string. For
  /// raw keys only `hash_exactly` sets this.
  std::span<const std::string_view> exact;
  std::vector<std::string_view> encoded;  ///< Holds `exact`, unless `columns[0]` serves.
  Buffer encoded_bytes;
  std::span<const uint64_t> numbers;  ///< Each key's `spec::canonical`, unless keys are text.
  std::vector<uint64_t> parsed;       ///< Holds the numbers that are not in `text`.
  KeyKind kind = KeyKind::kBytes;     ///< Bytes, unless `has_plain_keys()`.
  std::optional<KeyType> type;        ///< Set unless `has_plain_keys()`.
  std::shared_ptr<KeyScratch> scratch;
  /// True if the keys are fields. An empty field is a null, and so never a repeat, whereas an empty
  /// line is a key, as it is for awk.
  bool blank_is_null = false;
  /// Whether some part of a compound key is "" and not null, which only JSON can express.
  bool has_empty_text = false;
  /// Whether some text part of a compound key is a null, in a file that cannot tell that from "".
  bool has_empty_as_null = false;

  uint64_t seed = 0;
  std::vector<uint64_t> hashes;
  std::vector<uint8_t> validity;  ///< Empty unless some key is blank.

  // For the steps of a scan.
  std::vector<uint8_t> flags;  ///< One for each key.
  bool skipped = false;        ///< Set this to leave out the remaining steps.

  [[nodiscard]] size_t size() const { return is_raw() ? numbers.size() : records.size(); }
  [[nodiscard]] bool is_raw() const { return columns.empty(); }

  [[nodiscard]] std::string_view record(size_t i) const { return is_raw() ? key(i) : records[i]; }

  /// Bytes that are equal if and only if the keys are. A blank is the empty string.
  [[nodiscard]] std::string_view key(size_t i) const {
    if (!is_raw()) return exact[i];
    return {reinterpret_cast<const char*>(&numbers[i]), sizeof(uint64_t)};
  }

  /// Sets `hashes` to the ones that a `Sieve` needs for `exact`, which are not a filter's.
  void hash_exactly();

  /// The key as the user wrote it, with tabs between its columns.
  [[nodiscard]] std::string key_text(size_t i) const;

  /// The keys as a user's filter takes them, with a blank as a null.
  [[nodiscard]] Keys keys() const {
    return without_blanks(type ? Keys::hashed(hashes, seed, *type)
                               : Keys::hashed(hashes, seed, kind));
  }
  /// The keys for the filter of `dedupe --approximate`, where an empty line is a key too.
  [[nodiscard]] Keys keys_for_dedupe() const {
    const Keys all = Keys::hashed(hashes, seed, kind);
    return blank_is_null ? without_blanks(all) : all;
  }

  /// The type of both these keys and those of type `earlier`. Some of a type shows only in the
  /// values, such as whether times have a zone. Throws if the two kinds could never match.
  [[nodiscard]] KeyType type_with(const KeyType& earlier) const;

  /// Throws an error that names the file, and the line in which `record` starts.
  [[noreturn]] void fail(std::string_view record, std::string_view problem) const;

 private:
  [[nodiscard]] Keys without_blanks(const Keys& all) const {
    return validity.empty() ? all : all.with_validity(validity);
  }
};

}  // namespace bloomline::records
