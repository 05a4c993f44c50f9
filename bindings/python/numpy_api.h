// NumPy's C interface. Its table of functions lives in module.cc.
#pragma once

#include <nanobind/nanobind.h>

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#define NPY_TARGET_VERSION NPY_2_0_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL bloomline_numpy_api
#ifndef BLOOMLINE_DEFINE_NUMPY_API
#define NO_IMPORT_ARRAY
#endif
#include <numpy/arrayobject.h>
#include <numpy/arrayscalars.h>

namespace bloomline::python {

inline PyArrayObject* as_array(nanobind::handle array) {
  return reinterpret_cast<PyArrayObject*>(array.ptr());
}

/// Owns the result of a call to Python's or NumPy's C interface, or throws what that raised.
inline nanobind::object checked(PyObject* result) {
  if (result == nullptr) throw nanobind::python_error();
  return nanobind::steal(result);
}

}  // namespace bloomline::python
