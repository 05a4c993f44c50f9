#include "bindings/python/answers.h"

#include <algorithm>

#include "bindings/python/numpy_api.h"

namespace bloomline::python {

template <class T>
std::span<T> Answers<T>::append(size_t count) {
  const Py_ssize_t start = size_;
  size_ += count;
  if (size_ > room_ || !array_.is_valid()) {
    room_ = std::max(size_, 2 * room_);
    resize({&room_, 1});
  }
  return {static_cast<T*>(PyArray_DATA(as_array(array_))) + start, count};
}

template <class T>
nb::object Answers<T>::finish() {
  resize({&size_, 1});
  return array_;
}

template <class T>
nb::object Answers<T>::finish_like(const Input& input) {
  if (input.is_one_key()) return finish().attr("item")();
  if (!input.shape()) return finish();
  resize(*input.shape());
  return array_;
}

template <class T>
void Answers<T>::resize(std::span<const Py_ssize_t> shape) {
  PyArray_Dims sizes{const_cast<npy_intp*>(shape.data()), static_cast<int>(shape.size())};
  if (array_.is_valid()) {
    checked(PyArray_Resize(as_array(array_), &sizes, /*refcheck=*/0, NPY_CORDER));
  } else {
    array_ =
        checked(PyArray_SimpleNew(sizes.len, sizes.ptr, sizeof(T) == 1 ? NPY_BOOL : NPY_INT64));
  }
}

template class Answers<uint8_t>;
template class Answers<uint64_t>;

}  // namespace bloomline::python
