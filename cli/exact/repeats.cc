#include "cli/exact/repeats.h"

#include <algorithm>
#include <optional>
#include <string>
#include <unordered_set>

#include "cli/exact/forecast.h"

namespace bloomline::cli {
namespace {

// The one-pass way is kept until its table is this large. Fewer keys give no useful forecast.
constexpr size_t kTrialBytes = 4 * kMiB;

// The table is split by hash into lanes, so that several threads can search it at once. Each lane
// goes through all hashes, and must have room for the longest record.
constexpr unsigned kMostLanes = 4;
constexpr size_t kLeastLaneBytes = 2 * kMaxRecordBytes;

// Thrown to give up the one-pass way. `block` is the first that was not printed.
struct TrialFailed {
  uint64_t block;
};

// The new keys among the first `records` of a block, which the sieve must have answered.
size_t count_new_keys(const Block& block, size_t records) {
  size_t count = std::ranges::count(std::span(block.flags).first(records), Sieve::kNo);
  for (size_t i = 0; !block.validity.empty() && i < records; ++i)
    count -= has_key(block, i) ? 0 : 1;
  return count;
}

// Keeps every key in the sieve. If the input can be read again, this throws `TrialFailed` once two
// passes look faster.
void flag_in_one_pass(const Input& input, Budget& budget, Printer& printer) {
  Sieve::Settings settings = budget.sieve_settings();
  settings.lanes = std::clamp<size_t>(settings.table_bytes / kLeastLaneBytes, 1,
                                      std::min(settings.threads, kMostLanes));
  Sieve sieve(Sieve::Goal::kRepeats, settings);
  std::vector steps{in_parallel([](Block& block) {
    std::ranges::fill(block.flags, 1);
    mark_for_comparison(block, BlankLines::kAreKeys);
  })};
  for (unsigned lane = 0; lane < settings.lanes; ++lane) {
    steps.push_back(
        in_order([&, lane](Block& block) { sieve.compare(keys_of(block), block.flags, lane); }));
  }

  bool is_on_trial = input.is_repeatable();
  Forecast forecast;
  uint64_t keys = 0;  // So far. The table may have those of later blocks too.
  std::optional<uint64_t> all_records;
  steps.push_back(in_order([&](const Block& block) {
    if (!is_on_trial) return;
    // Once the table is full, the remaining records have no answer, and must not count as repeats.
    const size_t answered = std::ranges::find(block.flags, Sieve::kOpen) - block.flags.begin();
    const bool is_full = answered < block.size();
    is_on_trial = !is_full;
    keys += count_new_keys(block, answered);
    // No key so far may mean a misspelt JSON column, which shows only at the end of the file. Two
    // passes report that before anything is printed.
    if (block.size() > 0 && keys == 0) throw TrialFailed{block.index};
    if (!forecast.update(block.first_number + answered, keys, is_full)) return;
    if (!is_full && sieve.table_bytes() < kTrialBytes) return;
    if (!all_records) all_records = input.estimate_records();
    if (!forecast.favours_table(*all_records)) throw TrialFailed{block.index};
  }));
  sift_and_print(input, "Reading", {steps}, sieve, budget, printer);
}

// Whether a table of all keys would be a large part of the input's size, judging by its start. It
// is small if keys repeat early, or are a small part of each record, as a document's URL is.
bool keys_are_bulky(const Input& input) {
  constexpr size_t kSampleBytes = 512 * kKiB;
  constexpr size_t kSlotBytes = 16;
  struct Enough {};
  std::unordered_set<uint64_t> hashes;
  size_t text_bytes = 0;
  size_t table_bytes = 0;
  const Step sample = in_order([&](const Block& block) {
    for (size_t i = 0; i < block.size(); ++i) {
      text_bytes += block.record(i).size() + kSlotBytes;
      if (hashes.insert(block.hashes[i]).second) table_bytes += block.key(i).size() + kSlotBytes;
      if (text_bytes >= kSampleBytes) throw Enough{};
    }
  });
  try {
    scan(input, exact_pass("Reading"), {sample});
  } catch (const Enough&) {
    return table_bytes >= text_bytes / 3;
  }
  return false;
}

// Whether to make a second pass possible, for which piped or compressed input must be copied. The
// copy is faster than a large table, whose fresh memory is slow to touch.
bool should_be_repeatable(const Input& input) {
  constexpr uint64_t kLargeCompressedBytes = 8 * kMiB;
  if (!input.size() || input.has_only_plain_files()) return true;
  if (*input.size() < kLargeCompressedBytes) return false;
  for (size_t file = 0; file < input.file_count(); ++file) {
    if (input.is_standard_input(file)) return true;  // A sample would use up its start.
  }
  return keys_are_bulky(input);
}

RepeatFinder::Settings finder_settings(const Input& input, const Budget& budget) {
  return {.keys = input.estimate_records(),
          .memory = budget.most_filter_bytes(),
          .folder = budget.temporary_folder(),
          .threads = budget.limits().threads};
}

ScanResult find_suspects(const Input& input, RepeatFinder& finder, Budget& budget) {
  budget.hold_filters(finder.size_bytes());
  const ScanResult result = scan(input, exact_pass("Looking for repeats"),
                                 {in_order([&](const Block& block) { finder.add(block.hashes); })});
  finder.finish();
  budget.hold_filters(finder.size_bytes());
  return result;
}

}  // namespace

std::vector<Step> compare_suspects(const RepeatFinder& finder, Sieve& sieve) {
  const Step open_suspects = in_parallel([&finder](Block& block) {
    finder.flag(block.hashes, block.flags);
    mark_for_comparison(block, BlankLines::kAreKeys);
  });
  const Step compare =
      in_order([&sieve](Block& block) { sieve.compare(keys_of(block), block.flags); });
  return {open_suspects, compare};
}

void flag_repeats(Input& input, Budget& budget, Printer& printer) {
  budget.check_temporary_folder(input);
  printer.prepare(input);
  if (should_be_repeatable(input)) {
    input.make_repeatable(budget.spool());
    budget.release_window();
  }
  uint64_t first_unprinted = 0;
  try {
    return flag_in_one_pass(input, budget, printer);
  } catch (const TrialFailed& stop) {
    first_unprinted = stop.block;
  }

  RepeatFinder finder(finder_settings(input, budget));
  const ScanResult first = find_suspects(input, finder, budget);
  Sieve sieve(Sieve::Goal::kRepeats, budget.sieve_settings(finder.suspected_keys()));
  const Sifting sifting{.compare = compare_suspects(finder, sieve), .first_block = first_unprinted};
  check_unchanged(input, first,
                  sift_and_print(input, "Comparing", sifting, sieve, budget, printer));
}

void print_repeated_keys(Input& input, Budget& budget, Output& output, bool with_counts) {
  input.make_repeatable(budget.spool());
  budget.release_window();
  RepeatFinder finder(finder_settings(input, budget));
  const ScanResult first = find_suspects(input, finder, budget);

  Sieve sieve(Sieve::Goal::kCounts, budget.sieve_settings(finder.suspected_keys()));
  std::vector steps = compare_suspects(finder, sieve);
  steps.push_back(in_order([&](Block& block) { sieve.defer(keys_of(block), block.flags); }));
  check_unchanged(input, first, scan(input, exact_pass("Counting"), steps));
  finish_sieve(sieve, budget);

  const Step print = in_order([&](const Block& block) {
    const std::span counts = answers_for(block, sieve);
    std::string text;
    for (size_t i = 0; i < counts.size(); ++i) {
      if (counts[i] < 2) continue;
      if (with_counts) (text += std::to_string(counts[i])) += '\t';
      text += block.key_text(i);
      text += '\n';
    }
    output.write(text);
  });
  check_unchanged(input, first, scan(input, exact_pass("Writing"), {print}));
}

}  // namespace bloomline::cli
