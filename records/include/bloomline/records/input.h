// The files that a command reads.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <variant>
#include <vector>

#include "bloomline/records/heading.h"
#include "bloomline/records/limits.h"
#include "bloomline/records/observer.h"
#include "bloomline/records/options.h"
#include "bloomline/records/spool.h"

namespace bloomline::records {

class Stream;

/// Equal for all names of one file.
struct FileIdentity {
  uint64_t device;
  uint64_t inode;

  friend auto operator<=>(const FileIdentity&, const FileIdentity&) = default;
};

/// Changes when a file is written to, or replaced.
struct FileVersion {
  uint64_t inode;
  int64_t size;
  int64_t modified;
  int64_t changed;

  friend bool operator==(const FileVersion&, const FileVersion&) = default;
};

/// The files as plain bytes: decompressed, in UTF-8, and with line feeds.
class Input {
 public:
  /// No files, or "-", means standard input. Throws if a file is missing, before any work is done.
  Input(std::vector<std::string> files, InputOptions options, const Limits& limits,
        Observer& observer = Observer::none());

  [[nodiscard]] const InputOptions& options() const { return options_; }
  [[nodiscard]] const Limits& limits() const { return limits_; }
  [[nodiscard]] Observer& observer() const { return *observer_; }

  [[nodiscard]] size_t file_count() const { return parts_.size(); }
  /// The path, or "standard input".
  [[nodiscard]] const std::string& name(size_t file) const;
  [[nodiscard]] bool is_standard_input(size_t file) const { return paths_[file] == "-"; }
  [[nodiscard]] FileIdentity identity(size_t file) const;
  /// Whether a pass reads a regular file whose name says that it is compressed.
  [[nodiscard]] bool is_compressed_file(size_t file) const;
  /// The bytes that one pass reads, unless a pipe hides that.
  [[nodiscard]] std::optional<uint64_t> size() const;

  /// False if every file is sure to be read as plain lines.
  [[nodiscard]] bool may_have_headings() const;
  /// Reads a file's heading ahead of a pass. Nothing for a pipe, which can be read only once.
  [[nodiscard]] std::optional<Heading> peek_heading(size_t file) const;

  /// Allows more than one pass. Pipes and compressed files are copied to a spool, and reading any
  /// other file throws from now on if it has changed.
  void make_repeatable(const Spool::Settings& settings);
  [[nodiscard]] bool is_repeatable() const { return spool_ != nullptr; }
  /// Whether `make_repeatable` is making that copy now. Its pass reads bytes, and not records.
  [[nodiscard]] bool is_being_copied() const { return is_being_copied_; }

  /// Whether no file is a pipe or is compressed, so that `make_repeatable` needs no copy.
  [[nodiscard]] bool has_only_plain_files() const;
  /// For a repeatable input: about how many lines or raw keys it has, by samples from all over it.
  [[nodiscard]] uint64_t estimate_records() const;

  /// A wait for a pipe ends with an exception once `stop` is requested.
  std::unique_ptr<Stream> open(size_t file, Stage& stage, const std::stop_token& stop) const;
  /// The same, with other limits for the decompressor.
  std::unique_ptr<Stream> open(size_t file, Stage& stage, const std::stop_token& stop,
                               const Limits& limits) const;

  /// Throws the error for a record that is past the limit.
  [[noreturn]] void refuse_long_record(size_t file, uint64_t line) const;

 private:
  // Later passes read a file either where it is, as long as it has not changed, or from the spool.
  struct InPlace {
    FileVersion version;
    int64_t start;
  };
  struct Copied {
    uint64_t start;
  };
  struct Part {
    std::optional<uint64_t> size;
    std::variant<std::monostate, InPlace, Copied> place;
    bool needs_copy = false;
  };

  std::unique_ptr<Stream> decode(size_t file, std::unique_ptr<Stream> stream,
                                 const Limits& limits) const;
  size_t read_sample(size_t file, uint64_t offset, std::span<char> sample) const;
  void copy_to(Spool& spool);

  InputOptions options_;
  Limits limits_;
  Observer* observer_;
  std::vector<std::string> paths_;
  std::vector<Part> parts_;  // One for each path.
  std::unique_ptr<Spool> spool_;
  bool is_being_copied_ = false;
};

/// Throws the error for an input that is not what it was in an earlier pass.
[[noreturn]] void throw_changed(std::string_view name);

}  // namespace bloomline::records
