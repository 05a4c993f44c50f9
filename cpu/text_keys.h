// Applying the text options to a run of strings: ASCII a vector at a time, and the rest by text.h.
#pragma once

#include <string_view>

#include "bloomline/key_type.h"
#include "bloomline/values.h"

namespace bloomline::cpu {

/// Replaces each string by what `apply_options` makes of it.
void apply_options(Values& values, TextOptions text);

/// `is_ascii`, for long runs of bytes.
bool is_all_ascii(std::string_view bytes);

}  // namespace bloomline::cpu
