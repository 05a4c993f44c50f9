// The state may be far larger than the input, so it is never loaded into a table. Its keys are
// streamed through a filter of the input's keys, and only the few that pass are compared.

#include "cli/exact/seen.h"

#include <bloomline/errors.h>
#include <bloomline/key_encoder.h>
#include <bloomline/set_file.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <functional>
#include <future>
#include <optional>
#include <utility>

#include "cli/exact/key_origin.h"
#include "cli/exact/matching.h"
#include "cli/exact/repeats.h"
#include "cli/progress.h"
#include "cli/update.h"

namespace bloomline::cli {
namespace {

namespace fs = std::filesystem;

// For the buffers of the state's reader and writer, and for a batch's hashes and flags.
constexpr size_t kReadBytes = 128 * kKiB;
constexpr size_t kStreamBytes = 3 * kMiB / 2;

void check_state_path(const std::string& path, const Input& input, const OutputPlace& place) {
  std::error_code error;
  if (path == "-" || (fs::exists(path, error) && !fs::is_regular_file(path, error))) {
    throw ArgumentError(
        fmt::format("--seen takes a file to keep the keys in, and {} is not one", path));
  }
  if (compression_named(path) != Compression::kNone) {
    throw ArgumentError(fmt::format(
        "the keys are saved uncompressed, so {} would be misnamed; name it as in seen.keys", path));
  }
  const fs::path state = full_path(path);
  bool is_output = place.path && full_path(*place.path) == state;
  if (place.is_folder && full_path(OutputFolder::path_in(*place.path, state)) == state) {
    for (size_t file = 0; file < input.file_count(); ++file) {
      is_output = is_output || fs::path(input.name(file)).filename() == state.filename();
    }
  }
  if (is_output) throw ArgumentError(path + " cannot be both --seen and the output");
  const AtomicFile trial(path);
}

// Makes runs with one state take turns. Until the state exists, its folder is locked in its place.
class StateLock {
 public:
  explicit StateLock(const std::string& path) {
    if (!fs::exists(path)) {
      folder_ = File::open(full_path(path).parent_path(), O_RDONLY | O_DIRECTORY);
      if (flock(folder_->descriptor(), LOCK_EX) != 0)
        throw FileError("lock", folder_->name(), errno);
      if (!fs::exists(path)) return;
      folder_.reset();
    }
    lock_.emplace(path);
  }

  [[nodiscard]] bool has_state() const { return lock_.has_value(); }
  [[nodiscard]] format::Reader read_state() const { return lock_.value().read(); }
  void uncache_state() const {
    if (lock_) lock_->uncache();
  }

 private:
  std::optional<File> folder_;
  std::optional<WriteLock> lock_;
};

KeyType combine_with_state(const KeyType& held, const KeyType& given, const std::string& path) try {
  KeyType both = combine(held, given);
  check_same_key_layout(held, both, path);
  return both;
} catch (const KeyKindError&) {
  if (held.is_undecided() && held.text() == given.text()) throw;
  throw KeyKindError(fmt::format(
      "the keys in {} are {}, and this run's are {}; give the --column, --keys, --ignore-case and "
      "--trim of the first run, or name another file",
      path, to_string(held), to_string(given)));
}

// Puts into the sieve those keys of the state that the input may have too.
void list_shared_keys(SetReader& old, RepeatFinder& finder, Sieve& sieve) {
  Progress progress("Reading the keys seen", old.size());
  std::vector<uint64_t> hashes;
  std::vector<uint8_t> flags;
  for (std::span<const std::string_view> keys; !(keys = old.next()).empty();) {
    hashes.resize(keys.size());
    flags.resize(keys.size());
    hash_encoded(keys, 0, hashes);
    finder.add_outsiders(hashes, flags);
    mark_for_comparison(flags);
    sieve.list({keys, hashes}, flags);
    progress.advance(keys.size());
  }
}

// Starts a task on another thread. With --threads 1, the task runs when `get` is called.
std::future<void> start(const std::function<void()>& task, const Budget& budget) {
  const bool may_run_beside = budget.limits().threads > 1;
  return std::async(
      may_run_beside ? std::launch::async | std::launch::deferred : std::launch::deferred, task);
}

void add_new_keys(const Block& block, const KeyType& type, SetWriter& next) {
  const bool saves_blank = is_encoded_key("", type);  // An empty line is text, but is no number.
  for (size_t i = 0; i < block.size(); ++i) {
    if (block.flags[i] != Sieve::kNo || !has_key(block, i)) continue;
    if (saves_blank || !block.exact[i].empty()) next.append(block.exact[i]);
  }
}

// A table of one column is read as a list, so its first row is a key. That row may be a header,
// which each output needs even if the state has it already.
class HeaderKeeper {
 public:
  explicit HeaderKeeper(const OutputPlace& place) : is_for_each_file_(place.is_folder) {}

  // Takes the blocks in order, and clears the flags of an output's header and titles.
  void keep(Block& block) {
    if (block.starts_file) {
      rows_left_ = is_for_each_file_ || !has_started_ ? block.heading->top_rows.size() : 0;
      has_started_ = has_started_ || block.heading->kind != Heading::Kind::kNothing;
    }
    const size_t count = std::min(rows_left_, block.size());
    std::fill_n(block.flags.begin(), count, Sieve::kNo);
    rows_left_ -= count;
  }

 private:
  bool is_for_each_file_;
  bool has_started_ = false;
  size_t rows_left_ = 0;
};

}  // namespace

void dedupe_with_state(const SeenState& seen, Input& input, Budget& budget, Printer& printer,
                       Destination& destination, const OutputPlace& place) {
  const std::string& state_path = seen.path;
  check_state_path(state_path, input, place);
  budget.check_temporary_folder(input);
  // A pipe is drained before the lock is taken, since its writer may be waiting for the same lock.
  input.make_repeatable(budget.spool());
  budget.release_window();
  printer.prepare(input);
  const StateLock lock(state_path);
  std::optional<SetReader> old;
  if (lock.has_state()) old.emplace(lock.read_state(), kReadBytes);
  KeyType type = input.options().key_type;
  if (old) combine_with_state(old->key_type(), type, state_path);

  Run run(input, place);
  KeyOrigin origin(input.options());
  RepeatFinder finder({.keys = input.estimate_records(),
                       .memory = std::min(budget.most_filter_bytes(), budget.free_bytes() / 2),
                       .folder = budget.temporary_folder(),
                       .takes_outsiders = true});
  budget.hold_filters(finder.size_bytes());
  const Step take = in_order([&](const Block& block) {
    finder.add(block.hashes);
    origin.note(block);
    type = block.type_with(type);
  });
  const ScanResult first =
      scan(input, exact_pass("Reading"),
           {in_parallel([&](const Block& block) { run.note_read(block); }), take});
  if (old) type = combine_with_state(old->key_type(), type, state_path);

  budget.hold_filters(
      std::min(finder.size_bytes() + kStreamBytes, finder.size_bytes() + budget.free_bytes()));
  Sieve sieve(Sieve::Goal::kRepeats, budget.sieve_settings());
  AtomicFile state(state_path);
  SetWriter next(state.file(), type);
  if (old) {
    // Each thread reads the state for itself, so that neither waits for the other.
    std::future copied = start([&] { next.append_all(lock.read_state()); }, budget);
    list_shared_keys(*old, finder, sieve);
    state.file().sync();  // The copy is still running; what it has written can be synced.
    copied.get();
  }
  const std::string whole_note = old ? old->note() : "";
  std::string_view note = whole_note;
  const KeyOrigin old_origin = KeyOrigin::take_from(note);
  if (old && old->size() > 0 && !seen.is_same_key) origin.check_columns(old_origin, state_path);
  origin.check_empty_parts(old_origin, state_path);
  run.check_not_repeated(note, state_path);
  finder.finish();
  // The rest of the old keys go to the disk while the input is compared.
  std::future old_keys_synced = start([&] { state.file().sync(); }, budget);

  HeaderKeeper header(place);
  const Step record_new = in_order([&](Block& block) {
    add_new_keys(block, type, next);
    header.keep(block);
  });
  const Sifting sifting{.compare = compare_suspects(finder, sieve),
                        .before_printing = {record_new, in_parallel([&](const Block& block) {
                                              run.note_printed(block);
                                            })}};
  check_unchanged(input, first,
                  sift_and_print(input, "Comparing", sifting, sieve, budget, printer));
  run.check_not_emptying(note, state_path);

  std::future output_synced = start(
      [&] {
        if (!place.path) File(dup(STDOUT_FILENO), "standard output").sync();
      },
      budget);
  // Dropping the old state from the cache is slow, so it is done while the new one is synced.
  std::future uncached = start([&] { lock.uncache_state(); }, budget);
  // The state is on the disk first, so that a full disk shows before the output is replaced.
  next.finish(type, run.with_runs(origin.note_after(old_origin), note));
  old_keys_synced.get();
  state.file().sync();
  output_synced.get();
  destination.commit();
  // An output that is written in place, as -o /dev/stdout is, has not been synced by its commit.
  if (place.path && fs::is_symlink(*place.path) && fs::is_regular_file(*place.path)) {
    File::open(*place.path, O_WRONLY | O_APPEND).sync();
  }
  uncached.get();
  state.commit();
}

}  // namespace bloomline::cli
