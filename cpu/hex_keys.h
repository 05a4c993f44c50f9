// Reading a run of strings as UUIDs or hex keys.
#pragma once

#include <cstddef>
#include <optional>

#include "bloomline/key_type.h"
#include "bloomline/values.h"

namespace bloomline::cpu {

/// Changes each string to the bytes of the UUID or hex key that it spells. Returns the position of
/// the first that is no such key of the type's length, and leaves those strings empty.
std::optional<size_t> parse_keys(Values& values, ColumnType type, TextOptions text);

}  // namespace bloomline::cpu
