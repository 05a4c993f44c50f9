// Keys in a NumPy array.
#pragma once

#include <nanobind/nanobind.h>

#include "bindings/python/feed.h"
#include "bindings/python/gil.h"
#include "bindings/python/sources.h"

namespace bloomline::python {

/// Reads the elements in C order, in place. Raises `TypeError` for a dtype that is not for keys.
void read_numpy(nb::handle array, Validity validity, Feed& feed);

/// Whether `read_numpy` leaves the hashing to the consumer, so that counting the keys is cheap.
bool is_read_lazily(nb::handle array);

}  // namespace bloomline::python
