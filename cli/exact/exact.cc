#include "cli/exact/exact.h"

#include <bloomline/errors.h>
#include <bloomline/memory.h>
#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <string>

#include "cli/exact/sieve.h"
#include "cli/exact/suspects.h"
#include "cli/records.h"

namespace bloomline::cli {
namespace {

constexpr Options kOneThread{.threads = 1};

// A file's times and size tell of most changes at once. This catches the others.
void check_unchanged(const Input& input, const ScanResult& before, const ScanResult& now) {
  if (now.digest != before.digest)
    throw_changed(input.file_count() == 1 ? input.name(0) : "a file");
}

// Takes the marks of a block's records from `reader`, and visits each with its place in the block.
template <class Visit>
void for_each_mark(Marks::Reader& reader, const Block& block, const Visit& visit) {
  while (const std::optional mark = reader.take_below(block.first_number + block.size())) {
    if (mark->number < block.first_number) throw_changed(block.file_name);
    visit(mark->number - block.first_number, *mark);
  }
}

// Sifts the records that `flag_candidates` flags, and has the printer take the marks for its flags:
// in the same pass while the sieve answers promptly, and in one more from there on.
ScanResult sift_and_print(const Input& input, Pass pass, const Step& flag_candidates, Sieve sieve,
                          Printer& printer) {
  std::optional<uint64_t> first_waiting;

  const Step sift = in_order([&](Block& block) {
    sieve.sift(block);
    if (sieve.is_prompt()) return;
    block.skipped = true;

    if (!first_waiting) first_waiting = block.index;
  });
  ScanResult sifted = printer.scan(input, pass, {flag_candidates, sift});
  if (!first_waiting) return sifted;

  const Marks marks = std::move(sieve).finish();
  Marks::Reader reader(marks);
  const Step apply_marks = in_order([&](Block& block) {
    block.skipped = block.index < *first_waiting;
    std::ranges::fill(block.flags, 0);
    for_each_mark(reader, block, [&](size_t i, const Mark& /*mark*/) { block.flags[i] = 1; });
  });
  pass.label = "Writing";
  check_unchanged(input, sifted, printer.scan(input, pass, {apply_marks}));
  return sifted;
}

Sieve sieve_for(Sieve::Goal goal, const Suspects& suspects, const Budget& budget, Hasher hasher) {
  const size_t working = budget.working_bytes(suspects.pass.largest_block);
  const size_t filter = std::min(working, Memory::footprint(suspects.filter.size_bytes()));
  return {goal, working - filter, budget, hasher};
}

Step flag_suspects(const Suspects& suspects) {
  return in_parallel([&](Block& block) {
    suspects.filter.contains(block.keys_that_repeat(), block.flags, kOneThread);
  });
}

// A list that the filter was not built from would lose matches without a word.
void check_all_flagged(const Block& block) {
  for (size_t i = 0; i < block.size(); ++i) {
    if (block.flags[i] != 0 || block.key(i).empty()) continue;
    constexpr std::string_view kProblem =
        "is not in the filter; --exact needs the keys that the filter was built from";
    if (block.is_raw()) {
      throw Error(fmt::format("{}: {} {}", block.file_name, block.numbers[i], kProblem));
    }
    block.fail(block.records[i], fmt::format("{} {}", excerpt(block.key_text(i)), kProblem));
  }
}

}  // namespace

void flag_repeats(Input& input, const Budget& budget, Printer& printer, Hasher hasher) {
  printer.prepare(input);
  const Suspects suspects = find_suspects(input, budget, hasher);
  budget.check_temporary_folder(input);
  check_unchanged(
      input, suspects.pass,
      sift_and_print(input, {.label = "Comparing", .hasher = hasher}, flag_suspects(suspects),
                     sieve_for(Sieve::Goal::kMarkRepeats, suspects, budget, hasher), printer));
}

void print_repeated_keys(Input& input, const Budget& budget, Output& output, bool with_counts,
                         Hasher hasher) {
  const Suspects suspects = find_suspects(input, budget, hasher);
  Sieve sieve = sieve_for(Sieve::Goal::kCount, suspects, budget, hasher);
  const Step count = in_order([&](Block& block) { sieve.sift(block); });
  check_unchanged(
      input, suspects.pass,
      scan(input, {.label = "Counting", .hasher = hasher}, {flag_suspects(suspects), count}));

  const Marks marks = std::move(sieve).finish();
  if (marks.empty()) return;
  Marks::Reader reader(marks);
  const Step print = in_order([&](const Block& block) {
    std::string text;
    for_each_mark(reader, block, [&](size_t i, const Mark& mark) {
      if (with_counts) (text += std::to_string(mark.count)) += '\t';
      text += block.key_text(i);
      text += '\n';
    });
    output.write(text);
  });
  check_unchanged(input, suspects.pass,
                  scan(input, {.label = "Writing", .hasher = hasher}, {print}));
}

void match_exactly(Input& input, Input& list, const Filter& filter, const Budget& budget,
                   Printer& printer, Hasher hasher) {
  Sieve sieve(Sieve::Goal::kMarkListed, budget.working_bytes(budget.limits.record_bytes), budget,
              hasher);
  const Step flag = flag_hits(filter);

  printer.prepare(input);
  list.make_repeatable(budget.large_spool);  // So a decompressor is gone before the table grows.
  budget.check_temporary_folder(list);
  // The same for the other input, where the table may leave no room for one.
  if (input.size() && list.size() > budget.free_bytes / 16)
    input.make_repeatable(budget.large_spool);
  const uint64_t seed = filter.shape().seed;
  scan(list, {"Reading the keys", seed, hasher},
       {flag, in_parallel(check_all_flagged),
        in_order([&](const Block& block) { sieve.list(block); })});

  if (!sieve.is_prompt() && !input.is_repeatable()) input.make_repeatable(budget.large_spool);

  sift_and_print(input, {"Matching", seed, hasher}, flag, std::move(sieve), printer);
}

}  // namespace bloomline::cli
