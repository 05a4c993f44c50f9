#include "cli/exact/runs.h"

#include <bloomline/errors.h>
#include <bloomline/hashing.h>
#include <bloomline/set_file.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <atomic>

#include "cli/exact/sifting.h"

namespace bloomline::cli {
namespace {

namespace fs = std::filesystem;

// A note is this, and then the entries from the oldest on, as little-endian words.
constexpr std::string_view kNoteStart = "runs 1\n";

// Adds to `sum` the hashes of the records that have keys and that `counts` picks. A sum depends
// neither on where blocks end nor on the order in which they come.
template <class Counts>
void add_hashes(const Block& block, uint64_t& sum, const Counts& counts) {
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
  std::atomic_ref(sum) += added;
}

bool holds_nothing(const fs::path& path) {
  std::error_code error;
  return !fs::exists(path, error) || fs::file_size(path, error) == 0;
}

}  // namespace

Run::Run(const Input& input, OutputPlace place)
    : input_(input), place_(std::move(place)), entries_(place_.is_folder ? input.file_count() : 1) {
  for (size_t i = 0; i < entries_.size(); ++i) {
    const std::optional path = path_of(i);
    std::error_code error;
    if (path)
      entries_[i].place = spec::hash(fs::weakly_canonical(fs::absolute(*path), error).native(), 0);
  }
}

std::optional<fs::path> Run::path_of(size_t entry) const {
  if (!place_.path) return std::nullopt;
  const fs::path path = *place_.path;
  return place_.is_folder ? path / fs::path(input_.name(entry)).filename() : path;
}

void Run::note_read(const Block& block) {
  add_hashes(block, entry_of(block).read, [](size_t /*i*/) { return true; });
}

void Run::note_printed(const Block& block) {
  add_hashes(block, entry_of(block).printed, [&](size_t i) { return block.flags[i] == 0; });
}

std::vector<Run::Entry> Run::entries_in(std::string_view note) {
  if (!note.starts_with(kNoteStart)) return {};
  note.remove_prefix(kNoteStart.size());
  std::vector<Entry> entries(note.size() / sizeof(Entry));
  note.copy(reinterpret_cast<char*>(entries.data()), entries.size() * sizeof(Entry));
  return entries;
}

void Run::check_against(std::string_view note, std::string_view state_path) const {
  const std::vector<Entry> earlier = entries_in(note);
  for (size_t i = 0; i < entries_.size(); ++i) {
    const Entry& now = entries_[i];
    if (now.read == 0) continue;  // With no key to drop, the output is the same every time.
    const auto is_repeated = [&](const Entry& then) {
      const bool is_same_place = now.place == then.place;
      if (now.read == then.printed && is_same_place && place_.path) return true;
      return now.read == then.read &&
             (is_same_place || !place_.path || !holds_nothing(*path_of(i)));
    };
    if (std::ranges::none_of(earlier, is_repeated)) continue;
    throw Error(fmt::format(
        "a run with --seen {} has already finished with {}, so this one would find nothing new; "
        "nothing was changed. Use that run's output, or to run even so, give {} a new name",
        state_path, place_.is_folder || input_.file_count() == 1 ? input_.name(i) : "these files",
        place_.is_folder ? "--output-dir" : "-o"));
  }
}

std::string Run::added_to(std::string_view note) const {
  std::vector<Entry> entries = entries_in(note);
  std::ranges::copy_if(entries_, std::back_inserter(entries),
                       [](const Entry& entry) { return entry.read != 0; });
  constexpr size_t kMostEntries = (kMostNoteBytes - kNoteStart.size()) / sizeof(Entry);
  const std::span kept = std::span(entries).last(std::min(entries.size(), kMostEntries));
  std::string added(kNoteStart);
  return added += std::string_view(reinterpret_cast<const char*>(kept.data()), kept.size_bytes());
}

}  // namespace bloomline::cli
