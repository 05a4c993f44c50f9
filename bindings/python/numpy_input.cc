#include "bindings/python/numpy_input.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "bindings/python/errors.h"
#include "bindings/python/numpy_api.h"
#include "bindings/python/object_input.h"
#include "bloomline/errors.h"
#include "common/message.h"

namespace bloomline::python {
namespace {

// About a second of work: few enough keys for Ctrl-C to be felt, and enough for every strategy.
constexpr size_t kMostBatchKeys = size_t{1} << 27;

// Where the elements of an array are. A copy, since Python code may reshape the array meanwhile.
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
  const char* operator[](npy_intp i) const {
    const char* element = data_;
    for (const Axis& axis : inner_) {
      element += i % axis.size * axis.stride;
      i /= axis.size;
    }
    return element + i * outer_stride_;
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

template <class T>
T load(const char* element, bool swapped = false) {
  std::array<char, sizeof(T)> bytes{};  // NOLINT(bugprone-sizeof-expression)
  std::memcpy(bytes.data(), element, bytes.size());
  if (swapped) std::ranges::reverse(bytes);
  return std::bit_cast<T>(bytes);
}

// NumPy pads `S` and `U` elements with zeros, which are no part of the value.
std::string_view without_padding(const char* element, size_t size, size_t unit) {
  while (size >= 8 && load<uint64_t>(element + size - 8) == 0) size -= 8;
  while (size > 0 && element[size - 1] == 0) --size;
  return {element, (size + unit - 1) / unit * unit};
}

bool has_utf8(char32_t point) { return point < 0xd800 || (point > 0xdfff && point <= 0x10ffff); }

// The UTF-8 of UTF-32 text, which is never longer, in `buffer`.
std::string_view to_utf8(std::string_view utf32, bool swapped, std::string& buffer) {
  if (buffer.size() < utf32.size()) buffer.resize(utf32.size());
  char* next = buffer.data();
  for (size_t i = 0; i < utf32.size(); i += sizeof(char32_t)) {
    const auto point = load<char32_t>(&utf32[i], swapped);
    if (point < 0x80) [[likely]] {
      *next++ = static_cast<char>(point);
      continue;
    }
    int trailing = point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
    *next++ = static_cast<char>(0xff80 >> trailing | point >> 6 * trailing);
    while (trailing-- > 0) *next++ = static_cast<char>(0x80 | (point >> 6 * trailing & 0x3f));
  }
  return {buffer.data(), next};
}

class ArrayReader {
 public:
  ArrayReader(PyArrayObject* array, Validity validity, Feed& feed)
      : dtype_(nb::borrow(reinterpret_cast<PyObject*>(PyArray_DESCR(array)))),
        layout_(array),
        size_(PyArray_SIZE(array)),
        width_(PyArray_ITEMSIZE(array)),
        swapped_(PyArray_ISBYTESWAPPED(array)),
        native_(PyArray_ISCARRAY_RO(array)),
        validity_(validity),
        feed_(feed) {}

  void read() {
    const auto* dtype = reinterpret_cast<PyArray_Descr*>(dtype_.ptr());
    switch (dtype->type_num) {
      // clang-format off
      case NPY_BYTE: return numbers<npy_byte>();
      case NPY_SHORT: return numbers<npy_short>();
      case NPY_INT: return numbers<npy_int>();
      case NPY_LONG: case NPY_LONGLONG: return numbers<int64_t>();
      case NPY_UBYTE: return numbers<npy_ubyte>();
      case NPY_USHORT: return numbers<npy_ushort>();
      case NPY_UINT: return numbers<npy_uint>();
      case NPY_ULONG: case NPY_ULONGLONG: return numbers<uint64_t>();
      case NPY_FLOAT: return numbers<float>();
      case NPY_DOUBLE: return numbers<double>();
      case NPY_UNICODE: return utf32_strings();
      case NPY_VSTRING: return variable_strings();
      case NPY_OBJECT: return objects();
      // clang-format on
      case NPY_BOOL:
        return computed([](const char* at) { return *at != 0 ? 1 : 0; });
      case NPY_HALF:
        throw nb::type_error(kHalfRefusal);
      case NPY_LONGDOUBLE:  // Rounding can join two keys, but never parts equal ones.
        return computed(
            [&](const char* at) { return static_cast<double>(load<long double>(at, swapped_)); });
      case NPY_STRING:
        return computed([&](const char* at) { return without_padding(at, width_, 1); });
      case NPY_VOID:
        if (PyDataType_HASFIELDS(dtype)) refuse("select one field");
        return computed([&](const char* at) { return std::string_view(at, width_); });
      case NPY_DATETIME:
      case NPY_TIMEDELTA:
        throw nb::type_error(kTemporalRefusal);
      default:
        refuse(PyDataType_ISCOMPLEX(dtype) ? "pass keys.real, or keys.view(f'V{keys.itemsize}')"
                                           : "cast it to numbers, text or bytes with astype");
    }
  }

 private:
  [[noreturn]] void refuse(const char* advice) const {
    throw nb::type_error(
        message("an array of ", nb::str(dtype_).c_str(), " does not hold keys; ", advice).c_str());
  }

  template <class Function>
  void in_runs(size_t most, const Function& function) const {
    for (size_t first = 0; first < size_; first += most) {
      function(first, std::min(most, size_ - first));
    }
  }

  template <class Decode>
  void computed(Decode decode) {
    in_runs(kMostBatchKeys, [&](size_t first, size_t count) {
      const auto key_at = [this, first, decode](size_t i) { return decode(layout_[first + i]); };
      feed_.put(Computed(count, validity_.from(first), key_at).keys());
    });
  }

  template <Number T>
  void numbers() {
    if (!native_) return computed([&](const char* at) { return load<T>(at, swapped_); });
    in_runs(kMostBatchKeys, [&](size_t first, size_t count) {
      const Keys values =
          Keys::numbers(std::span(reinterpret_cast<const T*>(layout_[first]), count));
      feed_.put(validity_.from(first).apply_to(values));
    });
  }

  void utf32_strings() {
    in_runs(kMostBatchKeys, [&](size_t first, size_t count) {
      without_gil({count}, [&] { check_code_points(first, count); });
      const auto key_at = [this, first, buffer = std::string()](size_t i) mutable {
        const auto text = without_padding(layout_[first + i], width_, sizeof(char32_t));
        return to_utf8(text, swapped_, buffer);
      };
      feed_.put(Computed(count, validity_.from(first), key_at).keys());
    });
  }

  void check_code_points(size_t first, size_t count) const {
    for (size_t i = first; i < first + count; ++i) {
      const char* element = layout_[i];
      unsigned faults = 0;
      for (size_t at = 0; at < width_; at += sizeof(char32_t)) {
        faults += has_utf8(load<char32_t>(element + at, swapped_)) ? 0 : 1;
      }
      if (faults > 0 && validity_[i]) {
        throw ArgumentError(
            message("the key at position ", i,
                    " has a lone surrogate, which UTF-8 cannot encode; pass bytes"));
      }
    }
  }

  void variable_strings() {
    in_runs(16 * Feed::kRun, [&](size_t first, size_t count) {
      without_gil({count}, [&] { push_variable_strings(first, count); });
      feed_.flush_if_full();
    });
  }

  void push_variable_strings(size_t first, size_t count) {
    const auto* dtype = reinterpret_cast<PyArray_StringDTypeObject*>(dtype_.ptr());
    const std::unique_ptr<npy_string_allocator, void (*)(npy_string_allocator*)> allocator(
        NpyString_acquire_allocator(dtype), NpyString_release_allocator);
    // Where the marker for a missing value is itself a string, NumPy treats it as that string.
    const bool has_nulls = dtype->na_object != nullptr && dtype->has_string_na == 0;
    for (size_t i = first; i < first + count; ++i) {
      npy_static_string text{};
      const auto* packed = reinterpret_cast<const npy_packed_static_string*>(layout_[i]);
      const int missing = NpyString_load(allocator.get(), packed, &text);
      if (missing < 0) throw ArgumentError(message("NumPy cannot read the string at position ", i));
      if (missing > 0) text = dtype->default_string;
      if (!validity_[i] || (missing > 0 && has_nulls)) {
        feed_.push_null();
      } else {
        feed_.push(std::string_view(text.buf, text.size));
      }
    }
  }

  void objects() {
    in_runs(Feed::kRun, [&](size_t first, size_t count) {
      for (size_t i = first; i < first + count; ++i) {
        prefetch_object(load<PyObject*>(layout_[std::min(i + kObjectsAhead, size_ - 1)]));
        auto* key = load<PyObject*>(layout_[i]);
        if (key == nullptr || !validity_[i]) {
          feed_.push_null();
        } else if (is_plain_key(key)) {
          push_plain_key(key, feed_);
        } else {
          push_plain_key(to_plain_key(nb::borrow(key)).ptr(), feed_);
        }
      }
      feed_.flush_if_full();
    });
  }

  nb::object dtype_;
  Layout layout_;
  size_t size_;
  size_t width_;
  bool swapped_;
  bool native_;  // Contiguous, aligned and in this machine's byte order.
  Validity validity_;
  Feed& feed_;
};

}  // namespace

void read_numpy(nb::handle array, Validity validity, Feed& feed) {
  ArrayReader(as_array(array), validity, feed).read();
}

bool is_read_lazily(nb::handle array) {
  const int type = PyArray_TYPE(as_array(array));
  return type != NPY_OBJECT && type != NPY_VSTRING;
}

}  // namespace bloomline::python
