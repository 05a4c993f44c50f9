// A part of an input, as the library's keys.
#pragma once

#include <memory>
#include <utility>

#include "bloomline/keys.h"

namespace bloomline::python {

/// A view of some keys, which keeps their memory alive. It may own Python objects, so drop it with
/// the GIL held.
///
/// A stream may write its next batch over that memory, as a generator does that refills one array.
/// So a stream's chunk is good only until the next is read. To use it later, keep a `copy_of` it.
using Chunk = std::shared_ptr<const Keys>;

/// A chunk of the keys that `view(owned)` gives, which may point into `owned`.
template <class Owned, class View>
Chunk make_chunk(Owned owned, const View& view) {
  struct Owner {
    Owner(Owned&& moved, const View& make_keys) : owned(std::move(moved)), keys(make_keys(owned)) {}
    Owned owned;
    Keys keys;
  };
  const auto owner = std::make_shared<Owner>(std::move(owned), view);
  return {owner, &owner->keys};
}

/// A chunk with its own copy of the values.
Chunk copy_of(const Keys& keys);

}  // namespace bloomline::python
