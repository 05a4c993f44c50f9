// The options that several commands share.
#pragma once

#include <bloomline/key_type.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cli/backend.h"
#include "cli/command.h"
#include "cli/exact/budget.h"
#include "cli/key_arguments.h"
#include "cli/records.h"

namespace bloomline::cli {

/// The files that hold the keys, and how to read them.
class InputArguments {
 public:
  explicit InputArguments(WholeRecords whole_records = WholeRecords::kAll)
      : options_{.whole_records = whole_records} {}

  /// Call last, since the files are the last positional arguments.
  void declare(Arguments& arguments);

  /// `filter` is the key type of the filter or saved set that the keys will meet, if there is one.
  [[nodiscard]] InputOptions options(const KeyType* filter = nullptr) const;

  /// Call if --key-column is a position. Returns whether --no-header was given. If this input has a
  /// header, as a column's name or --header-row shows, the option then applies to KEYS alone.
  bool share_no_header_with_keys();

  [[nodiscard]] const std::vector<std::string>& files() const { return files_; }
  /// The files, with `options(filter)`.
  [[nodiscard]] Input open(const Limits& limits, const KeyType* filter = nullptr) const;
  /// The files, for a command that compares their keys only with each other.
  [[nodiscard]] Input open_for_repeats(const Limits& limits) const;

  [[nodiscard]] unsigned threads() const;
  /// For work with no bound on its memory.
  [[nodiscard]] Limits limits(Backend backend = Backend::kCpu) const;

 private:
  void declare_table_options(Arguments& arguments, const Argument& raw);

  std::vector<std::string> files_;
  InputOptions options_;
  bool quotes_ = false;
  bool no_quotes_ = false;
  KeyArguments keys_;
  std::optional<uint64_t> threads_;
};

class OutputArguments;

/// How to read the files of keys that the other input is matched against.
class KeyFileArguments {
 public:
  void declare(Arguments& arguments, const Argument& key_files);

  /// Call before `input` or `output` is used. Decides which side --no-header is for, and throws if
  /// the output would replace one of the key files at `paths`.
  void resolve(const std::vector<std::string>& paths, InputArguments& input,
               const OutputArguments& output);

  /// Throws if any of these options was given, since they mean nothing for the set at `path`.
  void check_none_for_set(const std::string& path) const;

  /// `others` are the options of the other input.
  [[nodiscard]] InputOptions options(InputOptions others) const;

 private:
  [[nodiscard]] std::string_view first_given() const;

  std::vector<std::string> columns_;
  bool are_lines_ = false;
  std::optional<uint64_t> header_row_;
  std::optional<char> separator_;
  std::optional<std::string> encoding_;
  bool no_header_ = false;  // Applies only with --key-column.
};

/// -o, and for a command that prints records, --output-dir.
class OutputArguments {
 public:
  void declare_file(Arguments& arguments);
  /// Returns --output-dir.
  Argument declare_file_or_folder(Arguments& arguments);

  [[nodiscard]] std::unique_ptr<Output> open_file() const;
  [[nodiscard]] std::unique_ptr<Destination> open() const;

  /// Throws if the output for `input` would replace the file at `path`, under any of its names.
  void check_does_not_replace(const std::string& path, const InputArguments& input) const;

  /// What -o or --output-dir gave, unless it means standard output.
  [[nodiscard]] std::optional<std::string> place() const {
    return folder_ ? folder_ : path_ != "-" ? path_ : std::nullopt;
  }
  [[nodiscard]] bool is_folder() const { return folder_.has_value(); }

  /// The memory that compressing the output takes.
  [[nodiscard]] size_t memory(const InputArguments& input) const;

 private:
  Argument declare_path(Arguments& arguments);

  std::optional<std::string> path_;
  std::optional<std::string> folder_;
};

/// --memory and --temp-dir.
class MemoryArguments {
 public:
  void declare(Arguments& arguments);

  [[nodiscard]] bool is_given() const { return memory_.has_value(); }
  /// The default bound grows to take in a filter of `filter_bytes`. Throws if --temp-dir names a
  /// folder in which no file can be made.
  [[nodiscard]] MemoryOptions options(const InputArguments& input, const OutputArguments& output,
                                      uint64_t filter_bytes = 0) const;

 private:
  std::optional<uint64_t> memory_;
  std::optional<std::string> temporary_folder_;
};

void declare_backend(Arguments& arguments, Backend& backend);

}  // namespace bloomline::cli
