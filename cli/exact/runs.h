// What the state of `dedupe --seen` remembers of earlier runs. It is kept in the saved set's
// *note*, after the `KeyOrigin`, and prevents this mistake:
//
// A second run of the same command finds no new key, and would replace the first run's output by an
// empty one. The same happens if -o names the input, so that the second run reads that output.
#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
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

/// The same for all names of a file that differ only in links and dots. The file need not exist.
std::filesystem::path full_path(const std::filesystem::path& path);

/// The present run. The input must outlive it. A `note` here is the part after the `KeyOrigin`.
class Run {
 public:
  Run(const Input& input, OutputPlace place);

  /// Any number of threads may call these. `note_printed` takes a block whose repeats are flagged.
  void note_read(const Block& block);
  void note_printed(const Block& block);

  /// Call once all is read. Throws if the state's note shows that this run has finished before.
  void check_not_repeated(std::string_view note, std::string_view state_path) const;

  /// Call once all is printed. Throws if a pipe brought no new key, and the output would replace a
  /// file. The pipe may have been reading that very file, which is the output of an earlier run.
  void check_not_emptying(std::string_view note, std::string_view state_path) const;

  /// Call once all is printed. Appends the runs in `note`, and this one, to `new_note`. If that
  /// would get too long, the oldest runs are left out.
  [[nodiscard]] std::string with_runs(std::string new_note, std::string_view note) const;

 private:
  // The fingerprint of one output file. `read` and `printed` are sums of the hashes of the records
  // with keys that were read for it, and printed to it.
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
