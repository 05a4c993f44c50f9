// Telling a list of keys from a table of them.
#pragma once

#include <bloomline/filter.h>

#include "cli/input/input.h"

namespace bloomline::cli {

/// A plain list can look as if it had the column, since a key may be any text. This has each such
/// file of `keys` read as lines. The evidence is the filter, which has all of the true keys. Throws
/// for a file that could be either, unless its options say which. `keys` must be repeatable.
void tell_lists_from_tables(Input& keys, const Filter& filter);

}  // namespace bloomline::cli
