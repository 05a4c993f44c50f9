// The files that a command reads.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <variant>
#include <vector>

#include "bloomline/records/limits.h"
#include "bloomline/records/observer.h"
#include "bloomline/records/spool.h"

namespace bloomline::records {

class Stream;

/// What the text of a key stands for.
enum class Notation { kText, kInteger, kFloat };

/// Where the keys are, and how they are written.
struct InputOptions {
  /// None, or "-", means standard input.
  std::vector<std::string> files = {};
  std::optional<std::string> column = std::nullopt;
  /// Whether a file without the column is read as lines, where the default is an error.
  bool column_is_optional = false;
  /// For a file that may or may not have such a column: whether it is lines, if that is known.
  std::optional<bool> prefers_lines = std::nullopt;
  std::optional<char> separator = std::nullopt;
  /// Whether a quote in a table is a character like any other.
  bool no_quotes = false;
  std::optional<std::string> encoding = std::nullopt;
  Notation type = Notation::kText;
  /// Little-endian 64-bit integers, in place of text.
  bool raw = false;
};

/// What a write to a file changes, or putting another in its place.
struct FileVersion {
  uint64_t inode;
  int64_t size;
  int64_t modified;
  int64_t changed;

  friend bool operator==(const FileVersion&, const FileVersion&) = default;
};

/// The files as plain bytes: decompressed, in UTF-8, and without a byte order mark.
class Input {
 public:
  /// Throws if a file is missing, before any work is done.
  Input(InputOptions options, const Limits& limits, Observer& observer = Observer::none());

  [[nodiscard]] const InputOptions& options() const { return options_; }
  [[nodiscard]] const Limits& limits() const { return limits_; }
  [[nodiscard]] Observer& observer() const { return *observer_; }

  [[nodiscard]] size_t file_count() const { return parts_.size(); }
  [[nodiscard]] const std::string& name(size_t file) const { return parts_[file].name; }
  /// The bytes that one pass reads, unless a pipe hides that.
  [[nodiscard]] std::optional<uint64_t> size() const;

  /// Has one file read as lines, whatever the column.
  void read_as_lines(size_t file) { parts_[file].is_lines = true; }
  [[nodiscard]] bool is_read_as_lines(size_t file) const { return parts_[file].is_lines; }
  /// One file of a repeatable input.
  [[nodiscard]] Input only(size_t file) const { return {*this, parts_[file]}; }

  /// Throws if standard output goes to one of the files, which would then never end.
  void check_not_standard_output() const;

  /// Allows more than one pass. Pipes and compressed files are copied to a spool, and reading any
  /// other file throws from now on if it has changed.
  void make_repeatable(const Spool::Settings& settings);
  [[nodiscard]] bool is_repeatable() const { return spool_ != nullptr; }

  /// A wait for a pipe ends with an exception once `stop` is requested.
  std::unique_ptr<Stream> open(size_t file, Stage& stage, const std::stop_token& stop) const;

  /// Throws the error for a record that is past the limit.
  [[noreturn]] void refuse_long_record(size_t file, uint64_t line) const;

 private:
  struct Pinned {
    FileVersion version;
    int64_t start;
  };
  struct Copied {
    uint64_t start;
  };
  struct Part {
    std::string path;
    std::string name;
    std::optional<uint64_t> size;
    std::variant<std::monostate, Pinned, Copied> place;
    bool is_lines = false;
  };

  Input(const Input& whole, const Part& part);

  std::unique_ptr<Stream> decode(const Part& part, std::unique_ptr<Stream> stream) const;
  void copy_to_spool(size_t file, Stream& stream);

  InputOptions options_;
  Limits limits_;
  Observer* observer_;
  std::vector<Part> parts_;
  std::shared_ptr<Spool> spool_;
};

/// Throws the error for an input that is not what it was in an earlier pass.
[[noreturn]] void throw_changed(std::string_view name);

}  // namespace bloomline::records
