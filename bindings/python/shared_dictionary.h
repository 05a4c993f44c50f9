// A dictionary of strings that many small Arrow chunks share.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "bindings/python/chunk.h"

namespace bloomline::python {

/// The dictionary of the latest chunks, which is hashed once if enough of them share it.
class SharedDictionary {
 public:
  /// Notes a chunk. If its dictionary is worth hashing whole, fills `hashes` with the plain hashes
  /// of the chunk's keys and returns true. The seed must always be the same.
  bool hash(const Chunk& chunk, uint64_t seed, std::span<uint64_t> hashes);

 private:
  Chunk first_;  // Equal addresses mean equal strings only because this keeps them alive.
  size_t rows_ = 0;
  std::vector<uint64_t> hashes_;
};

}  // namespace bloomline::python
