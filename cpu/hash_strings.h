// Hashing runs of strings. XXH3 is scalar code at the lengths that keys have, so this is compiled
// once and not for each SIMD target.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "bloomline/keys.h"

namespace bloomline::cpu {

/// Fills `hashes` from string number `first` on. `size` is the number of strings in the whole
/// batch. It is compiled for each layout of strings in `Keys::Data`.
template <class Strings>
void hash_strings(Strings strings, size_t size, size_t first, uint64_t seed,
                  std::span<uint64_t> hashes);

}  // namespace bloomline::cpu
