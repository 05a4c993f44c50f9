// Finding repeated keys exactly.
#pragma once

#include <bloomline/repeat_finder.h>

#include "cli/exact/budget.h"
#include "cli/exact/sifting.h"
#include "cli/records.h"

namespace bloomline::cli {

/// Scans `input` with `printer`, and sets the flag of each record whose key an earlier one had.
void flag_repeats(Input& input, Budget& budget, Printer& printer);

/// Prints each repeated key once, in order of first occurrence, perhaps after its count and a tab.
void print_repeated_keys(Input& input, Budget& budget, Output& output, bool with_counts);

/// Steps that compare in `sieve` only those keys that may be repeats, as a finished `finder` says.
std::vector<Step> compare_suspects(const RepeatFinder& finder, Sieve& sieve);

}  // namespace bloomline::cli
