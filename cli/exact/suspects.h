// The first pass of exact deduplication: which keys may be repeated?
#pragma once

#include <bloomline/filter.h>

#include "cli/exact/budget.h"
#include "cli/records.h"

namespace bloomline::cli {

struct Suspects {
  /// Has every key that occurs twice, and a few others. A blank is a key.
  Filter filter;
  ScanResult pass;
};

/// Makes `input` repeatable, and reads it once.
Suspects find_suspects(Input& input, const Budget& budget, Hasher hasher);

}  // namespace bloomline::cli
