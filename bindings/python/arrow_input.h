// Keys behind the Arrow PyCapsule interface.
#pragma once

#include <nanobind/nanobind.h>

#include "bindings/python/feed.h"
#include "bindings/python/gil.h"

namespace bloomline::python {

/// Whether `object` offers an Arrow array or stream.
bool is_arrow(nb::handle object);

/// Reads a column, or a table of one column. Only one batch of a stream is held at a time.
void read_arrow(nb::handle object, Feed& feed);

}  // namespace bloomline::python
