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

/// Whether `object` is of a type that `cell_of` reads by itself. If not, it may still be a key.
bool is_scalar(PyObject* object);

/// The value of an object other than a tuple. Its bytes lie in the object or in `arena`. Raises
/// `TypeError`, with advice, for an object that is no key. With `is_exact`, nothing is rounded.
Cell cell_of(nb::handle object, Arena& arena, bool is_exact);

/// Throws `ArgumentError` unless a long double is also a double.
void check_unrounded(long double real);

}  // namespace bloomline::python
