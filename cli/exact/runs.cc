#include "cli/exact/runs.h"

#include <bloomline/errors.h>
#include <bloomline/hashing.h>
#include <bloomline/set_file.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <atomic>

#include "cli/exact/sifting.h"

namespace bloomline::cli {
namespace {

namespace fs = std::filesystem;

// The sum of the hashes of the records that have keys and that `counts` picks. A sum depends
// neither on where blocks end nor on the order in which they come.
template <class Counts>
uint64_t sum_hashes(const Block& block, const Counts& counts) {
  const Keys records = block.is_raw() ? Keys(block.numbers) : Keys(block.records);
  std::array<uint64_t, 1024> hashes{};
  uint64_t added = 0;
  for (size_t first = 0; first < block.size(); first += hashes.size()) {
    const size_t count = std::min(hashes.size(), block.size() - first);
    hash_keys(records, 0, std::span(hashes).first(count), first);
    for (size_t i = 0; i < count; ++i) {
      added += has_key(block, first + i) && counts(first + i) ? hashes[i] : 0;
    }
  }
  return added;
}

bool holds_nothing(const fs::path& path) {
  std::error_code error;
  return !fs::exists(path, error) || fs::file_size(path, error) == 0;
}

}  // namespace

fs::path full_path(const fs::path& path) {
  std::error_code error;
  return fs::weakly_canonical(fs::absolute(path), error);
}

Run::Run(const Input& input, OutputPlace place)
    : input_(input),
      place_(std::move(place)),
      entries_(place_.is_folder ? input.file_count() : 1),
      sources_(input.file_count()) {
  for (size_t i = 0; i < entries_.size(); ++i) {
    if (const auto path = path_of(i)) entries_[i].place = spec::hash(full_path(*path).native(), 0);
  }
}

std::optional<fs::path> Run::path_of(size_t entry) const {
  if (!place_.path) return std::nullopt;
  const fs::path path = *place_.path;
  return place_.is_folder ? OutputFolder::path_in(path, input_.name(entry)) : path;
}

std::span<const Run::Source> Run::sources_of(size_t entry) const {
  return place_.is_folder ? std::span(sources_).subspan(entry, 1) : std::span(sources_);
}

void Run::note_read(const Block& block) {
  const uint64_t sum = sum_hashes(block, [](size_t /*i*/) { return true; });
  std::atomic_ref(entry_of(block).read) += sum;
  Source& source = sources_[block.file];
  std::atomic_ref(source.read) += sum;
  std::atomic_ref(source.rows) +=
      std::ssize(block) - (block.starts_file ? std::ssize(block.heading->top_rows) : 0);
}

void Run::note_printed(const Block& block) {
  std::atomic_ref(entry_of(block).printed) +=
      sum_hashes(block, [&](size_t i) { return block.flags[i] == 0; });
  for (size_t i = block.starts_file ? block.heading->top_rows.size() : 0; i < block.size(); ++i) {
    if (has_key(block, i) && block.flags[i] == 0) {
      printed_a_key_ = true;
      return;
    }
  }
}

// The note lists them oldest first, as little-endian words.
std::vector<Run::Entry> Run::entries_in(std::string_view note) {
  std::vector<Entry> entries(note.size() / sizeof(Entry));
  note.copy(reinterpret_cast<char*>(entries.data()), entries.size() * sizeof(Entry));
  return entries;
}

// Throws if -o names an input that holds the output of an earlier run. That output is recognised by
// its content alone, since it may have been moved, and the other inputs may have changed.
void Run::check_replaced_input(std::span<const Entry> earlier, std::string_view state_path) const {
  struct stat output {};
  if (!place_.path || stat(place_.path->c_str(), &output) != 0) return;
  for (size_t file = 0; file < sources_.size(); ++file) {
    const Source& source = sources_[file];
    if (!source.has_keys() || input_.identity(file) != FileIdentity{output.st_dev, output.st_ino} ||
        std::ranges::find(earlier, source.read, &Entry::printed) == earlier.end()) {
      continue;
    }
    throw Error(fmt::format(
        "{} holds the output of a run with --seen {} that has already finished, and this run would "
        "drop all of it; nothing was changed. Use that output, or to run even so, give -o a new "
        "name",
        *place_.path, state_path));
  }
}

void Run::check_not_repeated(std::string_view note, std::string_view state_path) const {
  const std::vector<Entry> earlier = entries_in(note);
  check_replaced_input(earlier, state_path);
  for (size_t i = 0; i < entries_.size(); ++i) {
    // An input without keys gives the same output every time, so a repeat does no harm.
    if (std::ranges::none_of(sources_of(i), &Source::has_keys)) continue;
    const Entry& now = entries_[i];
    const auto is_repeated = [&](const Entry& then) {
      if (!place_.path) return now.read == then.read;
      return (now.read == then.read || now.read == then.printed) &&
             (now.place == then.place || !holds_nothing(*path_of(i)));
    };
    if (std::ranges::none_of(earlier, is_repeated)) continue;
    throw Error(fmt::format(
        "a run with --seen {} has already finished with {}, so this one would find nothing new; "
        "nothing was changed. Use that run's output, or to run even so, give {} a new name",
        state_path, place_.is_folder || input_.file_count() == 1 ? input_.name(i) : "these files",
        place_.is_folder ? "--output-dir" : "-o"));
  }
}

void Run::check_not_emptying(std::string_view note, std::string_view state_path) const {
  if (printed_a_key_ || !place_.path || place_.is_folder || holds_nothing(*place_.path)) return;
  bool reads_a_pipe = false;
  for (size_t file = 0; file < sources_.size(); ++file) {
    std::error_code error;
    const bool is_file =
        !input_.is_standard_input(file) && fs::is_regular_file(input_.name(file), error);
    reads_a_pipe = reads_a_pipe || (!is_file && sources_[file].has_keys());
  }
  if (!reads_a_pipe || entries_in(note).empty()) return;
  throw Error(fmt::format(
      "every key from the pipe is in {} already, so this run would empty {}, which may be what the "
      "pipe was reading; nothing was changed. To run even so, remove that file or give -o a new "
      "name",
      state_path, *place_.path));
}

std::string Run::with_runs(std::string new_note, std::string_view note) const {
  std::vector<Entry> entries = entries_in(note);
  std::ranges::copy_if(entries_, std::back_inserter(entries),
                       [](const Entry& entry) { return entry.read != 0; });
  const size_t most_entries = (kMostNoteBytes - new_note.size()) / sizeof(Entry);
  const std::span kept = std::span(entries).last(std::min(entries.size(), most_entries));
  return new_note +=
         std::string_view(reinterpret_cast<const char*>(kept.data()), kept.size_bytes());
}

}  // namespace bloomline::cli
