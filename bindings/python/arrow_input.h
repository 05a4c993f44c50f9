// Keys behind the Arrow PyCapsule interface. The library reads the arrays.
#pragma once

#include <nanobind/nanobind.h>

#include <functional>

#include "bindings/python/chunk.h"
#include "bindings/python/gil.h"

namespace bloomline::python {

/// Gives each array of a column, a table or a stream to `receive`, before it asks for the next.
void read_arrow(nb::handle object, const std::function<void(Chunk)>& receive);

}  // namespace bloomline::python
