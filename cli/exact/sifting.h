// What `dedupe` and `match` have in common: asking a `Sieve` about each record, and printing.
#pragma once

#include <bloomline/sieve.h>

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "cli/exact/budget.h"
#include "cli/records.h"

namespace bloomline::cli {

/// A pass whose blocks are hashed for a sieve.
inline Pass exact_pass(std::string_view label) { return {.label = label, .seed = std::nullopt}; }

inline HashedKeys keys_of(const Block& block) { return {block.exact, block.hashes}; }

/// Whether an empty line is a key, as it is for awk. An empty field never is.
enum class BlankLines { kAreKeys, kAreNoKeys };

inline bool has_key(const Block& block, size_t i, BlankLines blank_lines = BlankLines::kAreKeys) {
  return !block.exact[i].empty() || (blank_lines == BlankLines::kAreKeys && !block.blank_is_null);
}

/// Turns flags into a sieve's verdicts. A set flag becomes `kOpen`, so that the sieve compares that
/// key, and a clear one becomes `kNo`.
void mark_for_comparison(std::span<uint8_t> flags);
/// The same, and `kNo` for the records without a key.
void mark_for_comparison(Block& block, BlankLines blank_lines);

struct Sifting {
  /// The steps that call `Sieve::compare`, with a block's flags as the verdicts.
  std::vector<Step> compare;
  /// These steps get each block, with its final flags, before it is printed. If there are any, the
  /// input must be repeatable.
  std::vector<Step> before_printing = {};
  /// The blocks before this one were printed by an earlier pass.
  uint64_t first_block = 0;
};

/// Reads the input, asks the sieve about each record, and prints those that `printer` selects by
/// the answer. Once the sieve spills, its answers come late, so the remaining records are printed
/// afterwards, from a second pass or from a `Backlog`. Returns the result of the first pass.
ScanResult sift_and_print(const Input& input, std::string_view label, const Sifting& sifting,
                          Sieve& sieve, Budget& budget, Printer& printer);

/// `Sieve::finish`, with a progress bar.
void finish_sieve(Sieve& sieve, Budget& budget);

/// Throws unless two passes read the same keys. This catches a change to a file that left its size
/// and times as they were.
void check_unchanged(const Input& input, const ScanResult& before, const ScanResult& now);

/// The next deferred answers, which must be those for `block`.
std::span<const uint64_t> answers_for(const Block& block, Sieve& sieve);

}  // namespace bloomline::cli
