// The commonest Python objects, read in place and without running any Python code.
#pragma once

#include <nanobind/nanobind.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "bindings/python/gil.h"
#include "bindings/python/numpy_api.h"
#include "bindings/python/numpy_layout.h"
#include "bloomline/batch.h"
#include "bloomline/key_type.h"
#include "bloomline/text.h"

namespace bloomline::python {

/// The UTF-8 of a str, which lasts as long as the str. Raises `UnicodeEncodeError` for a lone
/// surrogate, which has none.
inline std::string_view text_of(PyObject* text) {
  if (PyUnicode_IS_COMPACT_ASCII(text)) [[likely]] {
    const auto* header = reinterpret_cast<const PyASCIIObject*>(text);
    return {reinterpret_cast<const char*>(header + 1), static_cast<size_t>(header->length)};
  }
  Py_ssize_t size = 0;
  const char* bytes = PyUnicode_AsUTF8AndSize(text, &size);
  if (bytes == nullptr) throw nb::python_error();
  return {bytes, static_cast<size_t>(size)};
}

/// The value of an int, if it fits.
inline std::optional<int64_t> signed_of(PyObject* integer) {
  int overflow = 0;
  const int64_t value = PyLong_AsLongLongAndOverflow(integer, &overflow);
  return overflow == 0 ? std::optional(value) : std::nullopt;
}

inline std::optional<uint64_t> unsigned_of(PyObject* integer) {
  const uint64_t value = PyLong_AsUnsignedLongLong(integer);
  if (PyErr_Occurred() == nullptr) return value;
  PyErr_Clear();
  return std::nullopt;
}

/// `visit_plain_key` gives a number, a `std::string_view` for a str, or one of these four.
struct Binary {
  std::string_view bytes;
};
struct Null {};
struct Nan {};
struct Other {};

/// Whether the content of a bytes object is ASCII.
inline bool is_ascii_object(std::string_view bytes) {
  // A short object is read in one step, with no branch on its size. The step ends with its last
  // byte, and so starts in the object's header, which is masked out.
  using Block = uint64_t __attribute__((vector_size(16)));
  constexpr size_t kStep = 2 * sizeof(Block);
  static_assert(offsetof(PyBytesObject, ob_sval) >= kStep);
  alignas(64) static constexpr auto kTopBits = [] {
    std::array<char, 2 * kStep> bits{};
    std::fill(bits.begin() + kStep, bits.end(), '\x80');
    return bits;
  }();
  const auto top_bits = [](const char* step, size_t count) {
    return (load<Block>(step) & load<Block>(&kTopBits[count])) |
           (load<Block>(step + sizeof(Block)) & load<Block>(&kTopBits[count + sizeof(Block)]));
  };
  const char* const last_step = bytes.data() + bytes.size() - kStep;
  Block seen{};
  if (bytes.size() <= kStep) [[likely]] {
    seen = top_bits(last_step, bytes.size());
  } else {
    for (const char* step = bytes.data(); step < last_step; step += kStep) {
      seen |= top_bits(step, kStep);
    }
    seen |= top_bits(last_step, kStep);
  }
  return (seen[0] | seen[1]) == 0;
}

/// Tells which bytes objects may be passed to a filter or a set as a bare `std::string_view`, which
/// skips the checks of binary values. Bytes that are not UTF-8, or that end in a zero, may not if
/// the key type would refuse them or has yet to record that it holds such keys.
class PlainBytes {
 public:
  /// For a type that does not parse its strings as UUIDs or hex.
  PlainBytes(const KeyType& type, Batch::Use use) {
    const Traits held = type.column(0).traits;
    traits_to_check_ =
        (use == Batch::Use::kAdd ? ~held : opposites_of(held)) & kDeclaredBinary.possible;
  }

  [[nodiscard]] bool includes(Binary key) const {
    if (traits_to_check_ == 0) return true;
    if ((traits_to_check_ & trait::kEndsInZero) != 0 && key.bytes.ends_with('\0')) return false;
    return (traits_to_check_ & trait::kNonText) == 0 || is_ascii_object(key.bytes) ||
           is_utf8(key.bytes);
  }

 private:
  Traits traits_to_check_;
};

template <class Visit>
[[gnu::always_inline]] inline auto visit_integer(PyObject* integer, const Visit& visit) {
  if (const std::optional value = signed_of(integer)) return visit(*value);
  if (const std::optional value = unsigned_of(integer)) return visit(*value);
  return visit(Other{});
}

/// Returns `visit` of the value of None, a str, bytes, a float, an int of 64 bits or a NumPy number
/// of those kinds, and `visit(Other{})` for any other object.
template <class Visit>
[[gnu::always_inline]] inline auto visit_plain_key(PyObject* key, const Visit& visit) {
  if (PyUnicode_Check(key)) return visit(text_of(key));
  if (PyLong_Check(key)) return visit_integer(key, visit);
  if (PyBytes_Check(key)) {
    return visit(Binary{std::string_view(PyBytes_AS_STRING(key), PyBytes_GET_SIZE(key))});
  }
  if (key == Py_None) return visit(Null{});
  if (PyTuple_Check(key)) return visit(Other{});
  const auto real = [&](auto value) { return std::isnan(value) ? visit(Nan{}) : visit(value); };
  if (PyFloat_Check(key)) return real(PyFloat_AS_DOUBLE(key));
  // A float32 keeps its width, which tells whether it may be a rounded integer.
  if (PyArray_IsScalar(key, Float)) return real(PyArrayScalar_VAL(key, Float));
  // A class written in Python could run any code in its `__index__`.
  if (PyArray_IsScalar(key, Integer) && !PyArray_IsScalar(key, Timedelta) &&
      PyType_HasFeature(Py_TYPE(key), Py_TPFLAGS_HEAPTYPE) == 0) {
    return visit_integer(checked(PyNumber_Index(key)).ptr(), visit);
  }
  return visit(Other{});
}

}  // namespace bloomline::python
