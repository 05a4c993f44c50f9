// What every call does with a batch and its answers, on either backend.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "bloomline/key_kind.h"
#include "bloomline/keys.h"

namespace bloomline::cpu {

/// Throws `ArgumentError` if the keys were hashed with another seed.
void check_seed(const Keys& keys, uint64_t seed);

/// `kind_of` on up to `thread_limit` threads, for a filter that holds `held`. Floats count as small
/// unless they are read: by the first if a large one would change the filter's kind or be refused,
/// and by the second only if it would be refused.
KeyKind kind_to_record(const Keys& keys, KeyKind held, unsigned thread_limit);
KeyKind kind_to_check(const Keys& keys, KeyKind held, unsigned thread_limit);

}  // namespace bloomline::cpu
