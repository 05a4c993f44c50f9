// xxHash, compiled into its callers: a call into the shared library costs as much as hashing a
// word.
#pragma once

#define XXH_INLINE_ALL
#include <xxhash.h>

static_assert(XXH_VERSION_NUMBER >= 800, "XXH3's values are final only from xxHash 0.8.0 on");
