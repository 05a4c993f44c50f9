// The checks that every call makes of a batch before it touches anything.
#pragma once

#include <cstdint>

#include "bloomline/key_kind.h"
#include "bloomline/keys.h"

namespace bloomline::cpu {

/// Throws `ArgumentError` if the keys were hashed with another seed.
void check_seed(const Keys& keys, uint64_t seed);

/// `kind_of` on up to `thread_limit` threads. Floats are read only if it matters to a filter that
/// holds `held`, and count as small otherwise.
KeyKind kind_to_add(const Keys& keys, KeyKind held, unsigned thread_limit);
KeyKind kind_to_query(const Keys& keys, KeyKind held, unsigned thread_limit);

}  // namespace bloomline::cpu
