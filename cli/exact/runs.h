// What the state of `dedupe --seen` remembers of earlier runs, so that none is repeated by mistake.
//
// A second run of the same command finds every key seen, and would replace the first run's output
// by an empty one. With -o onto the input it would do so too, though it reads the first run's
// output. A run with other columns would compare keys that have nothing to do with each other.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/records.h"

namespace bloomline::cli {

/// Where a run's records go: standard output, a file, or a folder that has a file for each input.
struct OutputPlace {
  std::optional<std::string> path;
  bool is_folder = false;
};

/// The present run. The input must outlive it.
class Run {
 public:
  Run(const Input& input, OutputPlace place);

  /// Any number of threads may call these. The flags of a printed block are set for its repeats.
  void note_read(const Block& block);
  void note_printed(const Block& block);

  /// Throws if the note of the state at `state_path` shows that its keys come from other columns.
  void check_columns(std::string_view note, std::string_view state_path) const;

  /// Once all is read, throws if the note of the state at `state_path` shows this to be a repeat.
  void check_against(std::string_view note, std::string_view state_path) const;

  /// Once all is printed, throws if a pipe brought no new key and the output would replace a file.
  /// A pipe hides which files it comes from, so that may be a repeat with -o onto an input.
  void check_not_emptying(std::string_view note, std::string_view state_path) const;

  /// Once all is printed, that note with this run added. It forgets the oldest runs if it must.
  [[nodiscard]] std::string added_to(std::string_view note) const;

 private:
  // One for each output. The first two are sums of the hashes of the records that have keys.
  struct Entry {
    uint64_t read = 0;
    uint64_t printed = 0;
    uint64_t place = 0;  // The hash of the output's full path.
  };

  // What was read from one input file.
  struct Source {
    uint64_t read = 0;
    int64_t rows = 0;  // Without the header and titles, which every run prints.

    [[nodiscard]] bool has_keys() const { return read != 0 && rows > 0; }
  };

  static std::vector<Entry> entries_in(std::string_view note);
  [[nodiscard]] std::span<const Source> sources_of(size_t entry) const;
  void check_replaced_input(std::span<const Entry> earlier, std::string_view state_path) const;
  [[nodiscard]] std::optional<std::filesystem::path> path_of(size_t entry) const;
  [[nodiscard]] Entry& entry_of(const Block& block) {
    return entries_[place_.is_folder ? block.file : 0];
  }

  const Input& input_;
  OutputPlace place_;
  std::vector<Entry> entries_;
  std::vector<Source> sources_;
  std::atomic<bool> printed_a_key_ = false;
};

}  // namespace bloomline::cli
