// `isin` and `duplicated` read a whole column as UUIDs if it has UUID-typed values anywhere, even
// on the other side. These calls apply that rule, also where the keys come batch by batch.
#pragma once

#include "bloomline/chunks.h"
#include "bloomline/key_type.h"
#include "bloomline/options.h"
#include "bloomline/set.h"

namespace bloomline {

/// The options, with `Family::kUuids` chosen for each column in which `keys` has UUID-typed values.
KeyOptions with_uuid_columns(KeyOptions key_options, const Chunks& keys);

/// If `keys` has UUID-typed values in a column that `set` does not read as UUIDs, rebuilds the set
/// so that it does, and returns true. Throws as `Set::add` does if the set has other values there.
bool adopt_uuid_columns(Set& set, const Chunks& keys, const Options& options = {});

}  // namespace bloomline
