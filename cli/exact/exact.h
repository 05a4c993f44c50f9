// The exact jobs. A filter rules out most records, and a `Sieve` compares the rest.
#pragma once

#include <bloomline/filter.h>

#include "cli/exact/budget.h"
#include "cli/records.h"

namespace bloomline::cli {

/// Flags for `printer` each record whose key an earlier one had.
void flag_repeats(Input& input, const Budget& budget, Printer& printer, Hasher hasher = hash_keys);

/// Prints each repeated key once, in order of first occurrence, perhaps after its count and a tab.
void print_repeated_keys(Input& input, const Budget& budget, Output& output, bool with_counts,
                         Hasher hasher = hash_keys);

/// Flags for `printer` the records of `input` whose keys are in `list`. Throws unless `filter` has
/// every key of the list.
void match_exactly(Input& input, Input& list, const Filter& filter, const Budget& budget,
                   Printer& printer, Hasher hasher = hash_keys);

}  // namespace bloomline::cli
