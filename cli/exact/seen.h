// `dedupe --seen`: leaving out the keys of earlier runs, which a saved set holds.
#pragma once

#include <string>

#include "cli/exact/budget.h"
#include "cli/exact/runs.h"
#include "cli/records.h"

namespace bloomline::cli {

/// The saved set of `--seen`.
struct SeenState {
  std::string path;
  /// The user says that the key is that of the earlier runs, though its columns have other names.
  bool is_same_key = false;
};

/// Scans `input` with `printer`, and sets the flag of each record whose key is in the saved set or
/// came earlier. Then it commits `destination`, and last of all replaces the set by one with the
/// new keys too. So even after a crash, every key in the set has its record in a complete output.
void dedupe_with_state(const SeenState& seen, Input& input, Budget& budget, Printer& printer,
                       Destination& destination, const OutputPlace& place);

}  // namespace bloomline::cli
