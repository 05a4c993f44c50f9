// Keys in a NumPy array.
#pragma once

#include <nanobind/nanobind.h>

#include <cstddef>

#include "bindings/python/chunk.h"
#include "bindings/python/gil.h"
#include "bindings/python/numpy_api.h"
#include "bindings/python/numpy_layout.h"

namespace bloomline::python {

/// An array that is not structured, with the facts about its keys that its dtype does not record.
struct NumpyColumn {
  nb::object array;
  /// None, or an array of bytes with a bit for each element that is not null.
  nb::object bitmap = nb::none();
  /// Whether its datetime64 values are instants, in UTC.
  bool is_zoned = false;
  /// Whether its objects are from a column whose type is text.
  bool is_text = false;
  /// Whether the keys are for exact answers, so that none may be rounded.
  bool is_exact = false;

  [[nodiscard]] size_t size() const { return PyArray_SIZE(as_array(array)); }
  [[nodiscard]] bool holds_objects() const { return PyArray_TYPE(as_array(array)) == NPY_OBJECT; }
  [[nodiscard]] Validity validity() const {
    if (bitmap.is_none()) return {};
    return {{static_cast<const uint8_t*>(PyArray_DATA(as_array(bitmap))), (size() + 7) / 8}};
  }
};

/// A view of `count` elements from number `first` on, in C order. Not for an array of objects.
/// Throws `KeyKindError` for a dtype that is not for keys.
Chunk chunk_of_array(const NumpyColumn& column, size_t first, size_t count);

}  // namespace bloomline::python
