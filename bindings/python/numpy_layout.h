// Where the elements of a NumPy array are, and which of them are null.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include "bindings/python/numpy_api.h"
#include "bloomline/parallel.h"

namespace bloomline::python {

/// A copy of an array's strides, since Python code may reshape the array while it is read.
class Layout {
 public:
  explicit Layout(PyArrayObject* array)
      : data_(PyArray_BYTES(array)), outer_stride_(PyArray_ITEMSIZE(array)) {
    if (PyArray_IS_C_CONTIGUOUS(array)) return;
    outer_stride_ = PyArray_STRIDE(array, 0);
    for (int axis = PyArray_NDIM(array) - 1; axis > 0; --axis) {
      inner_.push_back({PyArray_DIM(array, axis), PyArray_STRIDE(array, axis)});
    }
  }

  /// Element `i`, counted in C order.
  const char* operator[](size_t i) const {
    auto rest = static_cast<npy_intp>(i);
    const char* element = data_;
    for (const Axis& axis : inner_) {
      element += rest % axis.size * axis.stride;
      rest /= axis.size;
    }
    return element + rest * outer_stride_;
  }

  /// Calls `visit(element)` for a range of elements. This is quicker than `[]` for each.
  template <class Visit>
  void for_each(Range elements, Visit visit) const {
    if (!inner_.empty()) {
      for (size_t i = elements.begin; i < elements.end; ++i) visit((*this)[i]);
      return;
    }
    const char* const first = (*this)[elements.begin];
    const npy_intp stride = outer_stride_;
    for (size_t i = 0; i < elements.size(); ++i) visit(first + static_cast<npy_intp>(i) * stride);
  }

 private:
  struct Axis {
    npy_intp size;
    npy_intp stride;
  };

  const char* data_;
  npy_intp outer_stride_;
  std::vector<Axis> inner_;  // The last axis first.
};

/// An element, which need not be aligned.
template <class T>
T load(const char* element, bool swapped = false) {
  std::array<char, sizeof(T)> bytes{};  // NOLINT(bugprone-sizeof-expression)
  std::memcpy(bytes.data(), element, bytes.size());
  if (swapped) std::ranges::reverse(bytes);
  return std::bit_cast<T>(bytes);
}

/// Which keys are not null, as a bitmap with the lowest bit first. With no bitmap, all of them.
struct Validity {
  std::span<const uint8_t> bitmap = {};

  bool operator[](size_t i) const { return bitmap.empty() || (bitmap[i / 8] >> i % 8 & 1) != 0; }
};

}  // namespace bloomline::python
