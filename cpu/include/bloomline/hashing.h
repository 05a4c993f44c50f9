// Batch hashing, for callers that keep or route hashes. `Keys::hashed` takes them back.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "bloomline/key_kind.h"
#include "bloomline/keys.h"

namespace bloomline {

/// Fills `hashes` with the hashes of the keys from number `first` on, on the calling thread, as a
/// filter without `KeyOptions` makes them. The hash of a null is unspecified. Throws
/// `ArgumentError` if there are too few keys.
///
/// For keys other than numbers and strings, use a `BatchHasher` (batch.h). It checks the batch once
/// and not in each call, and `Keys::hashed` then needs the `type()` of its `Batch`.
void hash_keys(const Keys& keys, uint64_t seed, std::span<uint64_t> hashes, size_t first = 0);

/// The kind of a batch; `kNone` if it has only nulls. A batch of floats is read to find out.
KeyKind kind_of(const Keys& keys);

}  // namespace bloomline
