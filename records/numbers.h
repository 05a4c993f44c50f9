// Keys that are numbers written in decimal.
#pragma once

#include "bloomline/records/block.h"
#include "bloomline/records/input.h"

namespace bloomline::records {

/// Sets `block.numbers` and `block.kind` from `block.fields`, which it trims. Throws for a field
/// that is neither blank nor a number of that type.
void parse_numbers(Block& block, Notation type);

}  // namespace bloomline::records
