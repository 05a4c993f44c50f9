#include "bindings/python/object_input.h"

#include <algorithm>

#include "bindings/python/errors.h"
#include "bindings/python/numpy_api.h"

namespace bloomline::python {
namespace {

using ReadArray = void (*)(nb::handle, Feed&);

bool is_numpy_integer(PyObject* object) {
  return PyArray_IsScalar(object, Integer) && !PyArray_IsScalar(object, Timedelta);
}

bool is_numpy_float(PyObject* object) { return PyArray_IsScalar(object, Floating); }

void push_other(const nb::object& item, Feed& feed, ReadArray read_array) {
  if (!PyArray_IsScalar(item.ptr(), Generic) && nb::cast<bool>(input_helper("is_array")(item))) {
    read_array(item, feed);
  } else {
    push_plain_key(to_plain_key(item).ptr(), feed);
  }
}

// Python code may change a list whenever it runs, so each run looks the items up afresh.
void read_list_or_tuple(PyObject* sequence, Feed& feed, ReadArray read_array) {
  for (size_t next = 0; next < static_cast<size_t>(Py_SIZE(sequence)); feed.flush_if_full()) {
    PyObject** items = PySequence_Fast_ITEMS(sequence);
    const auto size = static_cast<size_t>(Py_SIZE(sequence));
    const size_t end = std::min(size, next + Feed::kRun);
    for (; next < end && is_plain_key(items[next]); ++next) {
      prefetch_object(items[std::min(next + kObjectsAhead, size - 1)]);
      push_plain_key(items[next], feed);
    }
    if (next < end) push_other(nb::borrow(items[next++]), feed, read_array);
  }
}

}  // namespace

nb::object input_helper(const char* name) {
  // No guarded initialiser: an import releases the GIL, and a second thread would wait holding it.
  static nb::handle module;
  if (!module.is_valid()) module = nb::module_::import_("bloomline._inputs").release();
  return module.attr(name);
}

bool is_one_key(nb::handle object) {
  PyObject* pointer = object.ptr();
  if (is_plain_key(pointer)) return true;
  if (PyArray_CheckExact(pointer) || PyList_Check(pointer)) return false;
  return PyArray_IsScalar(pointer, Generic) || nb::cast<bool>(input_helper("is_key")(object));
}

nb::object to_plain_key(nb::handle object) {
  if (is_plain_key(object.ptr()) || PyArray_IsScalar(object.ptr(), Float))
    return nb::borrow(object);
  if (is_numpy_integer(object.ptr())) return checked(PyNumber_Index(object.ptr()));
  if (PyArray_IsScalar(object.ptr(), Half)) throw nb::type_error(kHalfRefusal);
  if (is_numpy_float(object.ptr())) return checked(PyNumber_Float(object.ptr()));
  return input_helper("plain_key")(object);
}

float float32_of(PyObject* scalar) { return PyArrayScalar_VAL(scalar, Float); }

std::string_view encoded_text_of(PyObject* text) {
  Py_ssize_t size = 0;
  const char* bytes = PyUnicode_AsUTF8AndSize(text, &size);
  if (bytes == nullptr) throw nb::python_error();
  return {bytes, static_cast<size_t>(size)};
}

uint64_t wide_integer_of(PyObject* integer) {
  const uint64_t value = PyLong_AsUnsignedLongLong(integer);
  if (PyErr_Occurred() == nullptr) return value;
  PyErr_SetString(PyExc_OverflowError,
                  "an integer key must be from -2**63 to 2**64 - 1; turn wider ones into text or "
                  "bytes, on both sides");
  throw nb::python_error();
}

void read_iterable(nb::handle iterable, Feed& feed, ReadArray read_array) {
  if (PyList_CheckExact(iterable.ptr()) || PyTuple_CheckExact(iterable.ptr())) {
    read_list_or_tuple(iterable.ptr(), feed, read_array);
    return;
  }
  const nb::object iterator = checked(PyObject_GetIter(iterable.ptr()));
  size_t count = 0;
  while (PyObject* next = PyIter_Next(iterator.ptr())) {
    const nb::object item = nb::steal(next);
    if (is_plain_key(item.ptr())) {
      push_plain_key(item.ptr(), feed);
    } else {
      push_other(item, feed, read_array);
    }
    if (++count % Feed::kRun == 0) feed.flush_if_full();
  }
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
}

}  // namespace bloomline::python
