#include "bloomline/spec.h"

#include <bit>

#include "common/xxh3.h"

namespace bloomline::spec {

static_assert(std::endian::native == std::endian::little && sizeof(void*) == 8,
              "Bloomline needs a 64-bit little-endian processor");

uint64_t hash(std::string_view bytes, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

}  // namespace bloomline::spec
