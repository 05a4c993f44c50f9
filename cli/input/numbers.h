// Keys that are numbers written in decimal.
#pragma once

#include "cli/input/block.h"
#include "cli/input/input.h"

namespace bloomline::cli {

/// Sets `block.numbers` and `block.kind` from `block.fields`, which it trims. Throws for a field
/// that is neither blank nor a number of that type.
void parse_numbers(Block& block, KeyType type);

}  // namespace bloomline::cli
