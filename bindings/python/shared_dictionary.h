// Hashes a dictionary once for the many small Arrow chunks that share it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "bindings/python/chunk.h"

namespace bloomline::python {

/// Recognises the dictionary of the latest chunks by its address. So it is not for a stream, which
/// may write other values to the same address.
class SharedDictionary {
 public:
  /// If enough rows have used this chunk's dictionary to repay hashing all its values, fills
  /// `hashes` with those of the chunk's keys and returns true. The seed must always be the same.
  bool hash(const Chunk& chunk, uint64_t seed, std::span<uint64_t> hashes);

 private:
  Chunk first_;  // Keeps the dictionary alive, so that no other can get its address.
  size_t rows_ = 0;
  std::vector<uint64_t> hashes_;
};

}  // namespace bloomline::python
