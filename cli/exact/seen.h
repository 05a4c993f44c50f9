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

/// Flags for `printer` each record whose key is in the set of `seen` or came earlier. Then it
/// commits the printer's `destination`, and last replaces the set by one that has the new keys too.
/// So whenever it stops, the set has no key whose record is not safely in the output.
void dedupe_with_state(const SeenState& seen, Input& input, Budget& budget, Printer& printer,
                       Destination& destination, const OutputPlace& place);

}  // namespace bloomline::cli
