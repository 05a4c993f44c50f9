// Where the keys of a file are, and how they are written.
#pragma once

#include <bloomline/key_type.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace bloomline::records {

enum class Format { kLines, kCsv, kTsv, kJsonLines };

/// What a double quote at the start of a table's field means.
enum class Quoting {
  kAlways,  ///< It opens a quoted field, as in RFC 4180.
  kNever,   ///< It is plain text, and every line is a row.
  /// It opens a quoted field if the row is well formed that way. Much TSV has no quoting.
  kIfWellFormed,
};

/// What the text of a key stands for.
enum class Notation { kText, kInteger, kFloat, kIntegerOrFloat, kDecimal, kTime, kHex, kUuid };

/// What becomes of JSON Lines, or of a table of several columns, if no column is named.
enum class WholeRecords {
  kAll,          ///< Every record is a key, even a header.
  kBelowHeader,  ///< A table has a header, which is printed but is no key.
  kRefused,      ///< It is an error. A filter could not notice that a column was forgotten.
};

/// KEYS is read with the options of the other input. These say which of them may not suit it.
struct KeyFile {
  /// The file is read as lines and `columns` is ignored, unless its name or its first character
  /// shows a table or JSON.
  bool may_be_list = false;
  bool may_have_other_separator = false;
  bool may_have_other_encoding = false;
};

struct InputOptions {
  /// The most `columns`.
  static constexpr size_t kMostColumns = 64;

  /// The fields that make up the key: names, or with `no_header`, positions from 1. With none, the
  /// key is the whole record.
  std::vector<std::string> columns = {};
  WholeRecords whole_records = WholeRecords::kAll;
  /// By default a file's name tells this, or with `columns`, its first character.
  std::optional<Format> format = std::nullopt;
  /// By default, whichever of a comma, a tab, a semicolon and a bar the header has.
  std::optional<char> separator = std::nullopt;
  /// By default `kAlways` between commas or semicolons and under a quoted header, else
  /// `kIfWellFormed`.
  std::optional<Quoting> quoting = std::nullopt;
  bool no_header = false;
  /// Counted from 1. By default, the first row that is neither blank nor a title.
  std::optional<uint64_t> header_row = std::nullopt;
  /// Set for the KEYS of `match` and `query --exact`, which are read beside another input.
  std::optional<KeyFile> key_file = std::nullopt;

  /// The encoding of text without a byte order mark, as iconv names it.
  std::optional<std::string> encoding = std::nullopt;
  /// The keys come from one file, and are compared only with each other. It then does no harm if
  /// the file's encoding is unknown, or if it is unclear whether its quotes are text.
  bool is_only_file = false;
  /// In a compound key from JSON, "" is a null, as an empty field of a table is.
  bool empty_is_null = false;
  /// For each column, or for the whole record. Text by default.
  std::vector<Notation> notations = {};
  /// What is known of the keys before any is read: the text options, which columns are hex or
  /// UUIDs, and the type of a filter that they will meet.
  KeyType key_type = {};
  /// Little-endian 64-bit integers, in place of text.
  bool raw = false;

  /// For a message: the option that sets `name` for these files, as in "--key-header-row".
  [[nodiscard]] std::string option(const char* name) const {
    return std::string(key_file ? "--key-" : "--") + name;
  }
  [[nodiscard]] bool may_be_list() const { return key_file && key_file->may_be_list; }
  [[nodiscard]] Notation notation(size_t column) const {
    return column < notations.size() ? notations[column] : Notation::kText;
  }
  /// Whether a key is one text, integer or float, which `hash_keys` takes as it is.
  [[nodiscard]] bool has_plain_keys() const {
    return columns.size() <= 1 && notation(0) <= Notation::kFloat && !key_type.text().any();
  }
};

}  // namespace bloomline::records
