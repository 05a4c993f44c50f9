#include "bindings/python/input.h"

#include <exception>

#include "bindings/python/arrow_input.h"
#include "bindings/python/numpy_api.h"
#include "bindings/python/numpy_input.h"
#include "bindings/python/object_input.h"

namespace bloomline::python {

Input::Input(nb::handle keys) : data_(nb::borrow(keys)) {
  if (python::is_one_key(keys)) {
    form_ = Form::kOneKey;
    return;
  }
  if (PyList_CheckExact(keys.ptr())) return;
  if (!PyArray_CheckExact(keys.ptr())) {
    const nb::object column = input_helper("column")(keys);
    data_ = column.attr("data");
    validity_ = column.attr("validity");
    countable_ = nb::cast<bool>(column.attr("in_memory"));
  }
  if (PyArray_Check(data_.ptr())) {
    form_ = Form::kNumpy;
    countable_ = is_read_lazily(data_);
    const npy_intp* sizes = PyArray_DIMS(as_array(data_));
    shape_.emplace(sizes, sizes + PyArray_NDIM(as_array(data_)));
  } else if (is_arrow(data_)) {
    form_ = Form::kArrow;
  }
}

std::optional<uint64_t> Input::count() const {
  if (!countable_) return std::nullopt;
  uint64_t count = 0;
  read(0, KeyKind::kNone, [&](const Keys& keys) { count += keys.valid_count(); });
  return count;
}

void Input::read(uint64_t seed, KeyKind held, const Consumer& consume) const {
  Feed feed(seed, held, consume);
  std::exception_ptr failure;
  try {
    read(feed);
  } catch (const std::exception&) {
    failure = std::current_exception();
  }
  feed.flush();
  if (failure) std::rethrow_exception(failure);
}

void Input::read(Feed& feed) const {
  switch (form_) {
    case Form::kOneKey:
      return push_plain_key(to_plain_key(data_).ptr(), feed);
    case Form::kNumpy: {
      const void* bitmap = validity_.is_none() ? nullptr : PyArray_DATA(as_array(validity_));
      return read_numpy(data_, {static_cast<const uint8_t*>(bitmap)}, feed);
    }
    case Form::kArrow:
      return read_arrow(data_, feed);
    case Form::kIterable:
      return read_iterable(data_, feed, [](nb::handle array, Feed& to) { Input(array).read(to); });
  }
}

}  // namespace bloomline::python
