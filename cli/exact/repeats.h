// Finding repeated keys exactly.
#pragma once

#include <bloomline/repeat_finder.h>

#include "cli/exact/budget.h"
#include "cli/exact/sifting.h"
#include "cli/records.h"

namespace bloomline::cli {

/// Flags for `printer` each record whose key an earlier one had.
void flag_repeats(Input& input, Budget& budget, Printer& printer);

/// Prints each repeated key once, in order of first occurrence, perhaps after its count and a tab.
void print_repeated_keys(Input& input, Budget& budget, Output& output, bool with_counts);

/// The steps that have `sieve` compare the keys that a finished `finder` suspects.
std::vector<Step> compare_suspects(const RepeatFinder& finder, Sieve& sieve);

}  // namespace bloomline::cli
