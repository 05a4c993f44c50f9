// From the text of a block's columns to its keys and their hashes.
#pragma once

#include <cstdint>
#include <optional>

#include "bloomline/records/block.h"
#include "bloomline/records/options.h"

namespace bloomline::records {

/// Sets the keys of a parsed block, and hashes them as `Pass::seed` says. Throws for a value that
/// is neither blank nor of the keys' type, and for a table's text that could miss only because of
/// its encoding.
void make_keys(Block& block, const InputOptions& options, std::optional<uint64_t> seed);

}  // namespace bloomline::records
