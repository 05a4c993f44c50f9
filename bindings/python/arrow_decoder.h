// Reading the arrays of one Arrow type as keys, in place.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <utility>

#include "bindings/python/arrow_abi.h"
#include "bindings/python/feed.h"

namespace bloomline::python {

/// One array of a stream.
using Chunk = std::shared_ptr<const ArrowArray>;

/// The rows `[first, first + size)` of an array's buffers: `first` includes the array's offset.
struct Slice {
  const ArrowArray& array;
  size_t first;
  size_t size;
  /// Keeps the buffers alive for a decoder that remembers them. Null where it may not.
  Chunk owner = nullptr;

  static Slice whole(const ArrowArray& array, Chunk owner = nullptr) {
    return {array, static_cast<size_t>(array.offset), static_cast<size_t>(array.length),
            std::move(owner)};
  }
};

/// Gives the keys of a slice, which must not be empty, to the consumer as one batch.
using Decoder = std::function<void(const Slice&, const Consumer&)>;

/// Raises `TypeError`, with the cast to make, for a type that is not for keys.
Decoder make_decoder(const ArrowSchema& schema, uint64_t seed);

}  // namespace bloomline::python
