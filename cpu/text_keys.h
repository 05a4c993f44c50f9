// Applying the text options to a run of strings: ASCII a vector at a time, and the rest by text.h.
#pragma once

#include <string_view>

#include "bloomline/key_type.h"
#include "bloomline/values.h"

namespace bloomline::cpu {

/// Replaces each string by what `apply_options` makes of it.
void apply_options(Values& values, TextOptions text);

/// For binary values that lie end to end in `bytes`, the traits that they may have:
/// `trait::kNonText` unless all bytes are ASCII, and `trait::kEndsInZero` if any byte is zero.
Traits possible_traits(std::string_view bytes);

}  // namespace bloomline::cpu
