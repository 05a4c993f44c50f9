// Keys that are Python objects.
#pragma once

#include <nanobind/nanobind.h>

#include <cmath>
#include <cstdint>
#include <string_view>

#include "bindings/python/feed.h"
#include "bindings/python/gil.h"

namespace bloomline::python {

/// A function of bloomline/_inputs.py.
nb::object input_helper(const char* name);

/// Whether `object` is None, or a str, int, float or bytes. Reading one runs no Python code.
inline bool is_plain_key(PyObject* object) {
  constexpr auto kFlags =
      Py_TPFLAGS_UNICODE_SUBCLASS | Py_TPFLAGS_LONG_SUBCLASS | Py_TPFLAGS_BYTES_SUBCLASS;
  return PyType_HasFeature(Py_TYPE(object), kFlags) != 0 || object == Py_None ||
         PyFloat_Check(object);
}

/// Whether `object` stands for one key, as opposed to a collection of them.
bool is_one_key(nb::handle object);

/// The plain key that equals `object`. Raises `TypeError`, with advice, if there is none. A NumPy
/// float32 stays as it is, since its width tells whether it may be a rounded integer.
nb::object to_plain_key(nb::handle object);

/// The value of a NumPy float32.
float float32_of(PyObject* scalar);

/// The UTF-8 of a str. Raises `UnicodeEncodeError` for a lone surrogate, which has none.
std::string_view encoded_text_of(PyObject* text);

/// The same, without a call for ASCII.
inline std::string_view text_of(PyObject* text) {
  if (!PyUnicode_IS_COMPACT_ASCII(text)) [[unlikely]] {
    return encoded_text_of(text);
  }
  const auto* header = reinterpret_cast<const PyASCIIObject*>(text);
  return {reinterpret_cast<const char*>(header + 1), static_cast<size_t>(header->length)};
}

/// An int that is beyond `int64_t`. Raises `OverflowError` unless it fits `uint64_t`.
uint64_t wide_integer_of(PyObject* integer);

/// An int modulo 2^64. Raises `OverflowError` unless it is in [-2^63, 2^64).
inline uint64_t integer_of(PyObject* integer) {
  int overflow = 0;
  const auto value = static_cast<uint64_t>(PyLong_AsLongLongAndOverflow(integer, &overflow));
  return overflow == 0 ? value : wide_integer_of(integer);
}

struct Null {};
struct Nan {};

/// Calls `visit` with the value of what `to_plain_key` gives: a `Key`, `Null` or `Nan`.
template <class Visit>
[[gnu::always_inline]] inline auto visit_plain_key(PyObject* key, const Visit& visit) {
  if (PyUnicode_Check(key)) return visit(text_of(key));
  if (PyLong_Check(key)) return visit(integer_of(key));
  if (PyBytes_Check(key)) {
    return visit(std::string_view(PyBytes_AS_STRING(key), PyBytes_GET_SIZE(key)));
  }
  if (key == Py_None) return visit(Null{});
  const auto real = [&](auto value) { return std::isnan(value) ? visit(Nan{}) : visit(value); };
  return PyFloat_Check(key) ? real(PyFloat_AS_DOUBLE(key)) : real(float32_of(key));
}

[[gnu::always_inline]] inline void push_plain_key(PyObject* key, Feed& feed) {
  visit_plain_key(key, [&]<class T>(const T& value) {
    if constexpr (std::same_as<T, Null>) {
      feed.push_null();
    } else if constexpr (std::same_as<T, Nan>) {
      feed.push_nan();
    } else {
      feed.push(value);
    }
  });
}

/// Starts to load an object that will soon be read, as far as the text of a short str reaches.
inline void prefetch_object(const PyObject* object) {
  __builtin_prefetch(object);
  __builtin_prefetch(reinterpret_cast<const char*>(object) + 64);
}

/// Far enough ahead to cover a trip to memory.
inline constexpr size_t kObjectsAhead = 24;

/// Reads any iterable. Its items are keys, or whole arrays, which go to `read_array`.
void read_iterable(nb::handle iterable, Feed& feed, void (*read_array)(nb::handle, Feed&));

}  // namespace bloomline::python
