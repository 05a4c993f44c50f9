// Answers that arrive batch by batch, as one NumPy array.
#pragma once

#include <nanobind/nanobind.h>

#include <cstddef>
#include <cstdint>
#include <span>

#include "bindings/python/gil.h"
#include "bindings/python/input.h"

namespace bloomline::python {

/// An array of `bool` (for `uint8_t`) or of `int64` (for `uint64_t`). Every call needs the GIL.
template <class T>
class Answers {
 public:
  /// Room for `count` more, which is good until the next call.
  std::span<T> append(size_t count);

  /// A flat array of all answers.
  nb::object finish();

  /// The answers, one for each key of `input`, in its shape; for one key, a Python scalar.
  nb::object finish_like(const Input& input);

 private:
  void resize(std::span<const Py_ssize_t> shape);

  nb::object array_;
  Py_ssize_t size_ = 0;
  Py_ssize_t room_ = 0;
};

}  // namespace bloomline::python
