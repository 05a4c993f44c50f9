#include "cli/exact/sifting.h"

#include <algorithm>

#include "cli/exact/backlog.h"
#include "cli/progress.h"

namespace bloomline::cli {
namespace {

std::vector<Step> joined(std::vector<Step> steps, const std::vector<Step>& more) {
  steps.insert(steps.end(), more.begin(), more.end());
  return steps;
}

}  // namespace

void mark_for_comparison(std::span<uint8_t> flags) {
  for (uint8_t& flag : flags) flag *= Sieve::kOpen;
}

void mark_for_comparison(Block& block, BlankLines blank_lines) {
  mark_for_comparison(block.flags);
  if (block.validity.empty()) return;
  for (size_t i = 0; i < block.size(); ++i) {
    if (!has_key(block, i, blank_lines)) block.flags[i] = Sieve::kNo;
  }
}

ScanResult sift_and_print(const Input& input, std::string_view label, const Sifting& sifting,
                          Sieve& sieve, Budget& budget, Printer& printer) {
  std::optional<uint64_t> first_deferred;
  Backlog backlog(printer, budget.temporary_folder());
  const Step defer = in_order([&](Block& block) {
    const bool is_deferred = sieve.defer(keys_of(block), block.flags);
    block.skipped = is_deferred || block.index < sifting.first_block;
    if (is_deferred && !first_deferred) first_deferred = block.index;
    if (is_deferred && !input.is_repeatable()) backlog.add(block);
  });
  const ScanResult sifted = [&] {
    const Budget::Loan loan(budget, sieve);
    return printer.scan(input, exact_pass(label),
                        joined(joined(sifting.compare, {defer}), sifting.before_printing));
  }();
  if (!first_deferred) return sifted;

  finish_sieve(sieve, budget);
  if (!input.is_repeatable()) {
    backlog.print(input, sieve);
    return sifted;
  }
  const Step answer = in_order([&](Block& block) {
    block.skipped = block.index < std::max(*first_deferred, sifting.first_block);
    if (block.index >= *first_deferred) {
      std::ranges::copy(answers_for(block, sieve), block.flags.begin());
    }
  });
  check_unchanged(
      input, sifted,
      printer.scan(input, exact_pass("Writing"), joined({answer}, sifting.before_printing)));
  return sifted;
}

void finish_sieve(Sieve& sieve, Budget& budget) {
  constexpr uint64_t kSteps = 1000;
  Progress progress("Comparing the rest", kSteps);
  uint64_t steps_shown = 0;
  sieve.finish(budget.free_bytes_between_passes(), [&](uint64_t done, uint64_t total) {
    const uint64_t steps = done * kSteps / std::max<uint64_t>(total, 1);
    progress.advance(steps - std::exchange(steps_shown, steps));
  });
}

void check_unchanged(const Input& input, const ScanResult& before, const ScanResult& now) {
  if (now.digest != before.digest)
    throw_changed(input.file_count() == 1 ? input.name(0) : "a file");
}

std::span<const uint64_t> answers_for(const Block& block, Sieve& sieve) {
  const std::span answers = sieve.next_answers();
  if (answers.size() != block.size()) throw_changed(block.file_name);
  return answers;
}

}  // namespace bloomline::cli
