// Keys that come in several batches, as Arrow's chunked arrays do.
#pragma once

#include <concepts>
#include <cstddef>
#include <optional>
#include <span>

#include "bloomline/keys.h"

namespace bloomline {

/// One batch of keys, or several that count as one: the rows of each chunk follow those of the
/// chunk before. Chunks may differ in layout, and in type as far as the types can meet. It is a
/// view, as `Keys` is.
class Chunks {
 public:
  /// A `Keys`, or anything that converts to one.
  template <std::convertible_to<Keys> One>
  Chunks(const One& keys) : only_(keys) {}

  /// Any contiguous range of `Keys`.
  template <Array Range>
  requires std::same_as<std::ranges::range_value_t<Range>, Keys> Chunks(const Range& chunks)
      : several_(chunks) {}

  [[nodiscard]] std::span<const Keys> each() const {
    return only_ ? std::span(&*only_, 1) : several_;
  }

  /// The number of keys, nulls included.
  [[nodiscard]] size_t size() const {
    size_t size = 0;
    for (const Keys& chunk : each()) size += chunk.size();
    return size;
  }

 private:
  std::optional<Keys> only_;
  std::span<const Keys> several_;
};

}  // namespace bloomline
