// Exact answers for whole arrays. docs/exact.md has examples.
//
// Both calls compare values, never just hashes. They throw `KeyKindError` for keys that could miss
// only because of their type, `ArgumentError` for keys that are only hashes or for too few flags,
// and `MemoryError`. If a column has UUID-typed values anywhere, all of it is read as UUIDs.
#pragma once

#include <cstddef>

#include "bloomline/answers.h"
#include "bloomline/chunks.h"
#include "bloomline/key_type.h"
#include "bloomline/options.h"

namespace bloomline {

struct IsinOptions {
  /// Flag the queries that are not among the keys. That includes the nulls.
  bool invert = false;
  KeyOptions key_options = {};
};

/// Flags the queries that are among the keys, and returns their number. A null is never present.
size_t isin(const Chunks& queries, const Chunks& keys, Flags hits,
            const IsinOptions& isin_options = {}, const Options& options = {});

/// Flags each key that equals an earlier one, and returns their number. A null is never a repeat.
size_t duplicated(const Chunks& keys, Flags repeats, const KeyOptions& key_options = {},
                  const Options& options = {});

}  // namespace bloomline
