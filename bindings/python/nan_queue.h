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

/// Passes chunks on to a set in their order, and holds back those whose answers depend on later
/// chunks. The set then answers as it would if it got all the keys in one call.
class NanQueue {
 public:
  /// Takes keys, which are valid only during the call. It and every member run with the GIL held.
  using Consumer = std::function<void(const Chunks&)>;

  /// `held` is the type of the set.
  NanQueue(KeyType held, Batch::Use use, Consumer consume);

  /// Throws as `Batch` does if the chunk has a refused key. Earlier chunks stay queued.
  void put(const Chunk& chunk);

  /// Passes on the chunks that still wait.
  void finish();

 private:
  [[nodiscard]] bool depends_on_nan_type(const Batch& batch) const;

  KeyType type_;  // The set's key type, combined with that of the chunks so far.
  Batch::Use use_;
  Consumer consume_;
  bool is_needed_;              // False once the set knows the type of every column.
  bool waits_for_end_ = false;  // Whether all chunks must go to the set in one call.
  std::bitset<KeyType::kMostColumns> may_have_nulls_;
  std::vector<Chunk> waiting_;
};

}  // namespace bloomline::python
