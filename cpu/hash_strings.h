// Hashing runs of strings. XXH3 is scalar code at the lengths that keys have, so this is compiled
// once and not for each SIMD target.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "bloomline/keys.h"

namespace bloomline::cpu {

/// Hashes the strings from number `first` on, out of `size`. For each such type in `Keys::Data`.
template <class Strings>
void hash_strings(Strings strings, size_t size, size_t first, uint64_t seed,
                  std::span<uint64_t> hashes);

}  // namespace bloomline::cpu
