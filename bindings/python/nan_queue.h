// Exact answers for a stream that starts with NaN.
//
// NaN is a key among numbers, and a null among anything else. So in `[nan, nan, ...]` the second
// row is a repeat if a number follows, and is not if text does. Such rows must wait for their
// answers until a later batch shows the type of their column.
#pragma once

#include <bitset>
#include <functional>
#include <vector>

#include "bindings/python/chunk.h"
#include "bloomline/batch.h"
#include "bloomline/chunks.h"

namespace bloomline::python {

/// Passes chunks on to a set, in their order, so that it answers as it would for all at once.
class NanQueue {
 public:
  /// Takes keys that last only for the call. It is called with the GIL held, as is every member.
  using Consumer = std::function<void(const Chunks&)>;

  /// `held` is the type of the set.
  NanQueue(KeyType held, Batch::Use use, Consumer consume);

  /// Throws as `Batch` does, for this chunk alone.
  void put(const Chunk& chunk);

  /// Passes on the chunks that still wait.
  void finish();

 private:
  [[nodiscard]] bool is_in_doubt(const Batch& batch) const;

  KeyType type_;  // That of the set together with the chunks so far.
  Batch::Use use_;
  Consumer consume_;
  bool is_needed_;
  bool waits_for_end_ = false;
  std::bitset<KeyType::kMostColumns> may_have_nulls_;
  std::vector<Chunk> waiting_;
};

}  // namespace bloomline::python
