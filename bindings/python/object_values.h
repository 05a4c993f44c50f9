// One Python object as one of the library's values.
#pragma once

#include <nanobind/nanobind.h>

#include "bindings/python/gil.h"
#include "bloomline/key_type.h"
#include "bloomline/values.h"

namespace bloomline::python {

/// A value with its type. By default, a null.
struct Cell {
  ColumnType type = {};
  Value value = {};
};

/// Call once, when the module is imported.
void import_value_types();

/// A function of bloomline/_inputs.py.
nb::object input_helper(const char* name);

/// Whether `object` is a single value of a common type. False for a tuple, an array, and the rarer
/// keys that `cell_of` converts through Python, such as a `bytearray`.
bool is_scalar(PyObject* object);

/// The value of an object other than a tuple. Raises `TypeError`, with advice, for an object that
/// is no key. With `is_exact`, nothing is rounded.
///
/// For an object of a rarer type, this sets `copy` to an equal one that cannot change, such as
/// `bytes` for a `bytearray`. The value's bytes lie in the object, in that copy or in `arena`.
Cell cell_of(nb::handle object, Arena& arena, bool is_exact, nb::object& copy);

/// Throws `ArgumentError` if rounding to a double would change the value.
void check_unrounded(long double real);

}  // namespace bloomline::python
