// Collections of Python objects.
#pragma once

#include <nanobind/nanobind.h>

#include "bindings/python/feed.h"
#include "bindings/python/gil.h"
#include "bindings/python/numpy_input.h"
#include "bindings/python/object_rows.h"

namespace bloomline::python {

/// Reads any iterable. Its items are keys, or whole arrays, which go to `read_array`.
void read_iterable(nb::handle iterable, Feed& feed, void (*read_array)(nb::handle, Feed&));

/// Reads a NumPy array of objects, each of which is one key.
void read_objects(const NumpyColumn& column, Feed& feed);

/// The same, as one chunk.
Chunk chunk_of_objects(const NumpyColumn& column);

}  // namespace bloomline::python
