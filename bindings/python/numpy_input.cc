#include "bindings/python/numpy_input.h"

#include <algorithm>
#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "bindings/python/errors.h"
#include "bindings/python/numpy_strings.h"
#include "bindings/python/object_values.h"
#include "bindings/python/time_unit.h"
#include "bloomline/columns.h"
#include "bloomline/errors.h"
#include "bloomline/message.h"

namespace bloomline::python {
namespace {

// Numbers that cannot be read as a C++ array, such as strided or byte-swapped ones. Each is
// `decode(element)`.
template <class Decode>
class DecodedNumbers final : public Column {
 public:
  DecodedNumbers(Layout layout, size_t first, Decode decode)
      : layout_(std::move(layout)), first_(first), decode_(decode) {}

  [[nodiscard]] Declaration declaration() const override {
    return std::floating_point<decltype(at(0))> ? kDeclaredFloats : kDeclaredIntegers;
  }

  void read(Rows rows, Values& values) const override {
    values.fill(rows, [&](size_t row) { return Value::number(at(row)); });
  }

  [[nodiscard]] bool hash_in_place(size_t first, uint64_t seed,
                                   std::span<uint64_t> hashes) const override {
    layout_.for_each({first_ + first, first_ + first + hashes.size()},
                     [=, decode = decode_, next = hashes.data()](const char* element) mutable {
                       prefetch_ahead(element);
                       *next++ = spec::hash(decode(element), seed);
                     });
    return true;
  }

 private:
  [[nodiscard]] std::invoke_result_t<Decode, const char*> at(size_t row) const {
    return decode_(layout_[first_ + row]);
  }

  Layout layout_;
  size_t first_;
  Decode decode_;
};

// A range of an array's elements. It owns everything that their `Keys` point to.
class ArrayPart {
 public:
  ArrayPart(const NumpyColumn& column, size_t first, size_t count)
      : column_(column),
        dtype_(nb::borrow(reinterpret_cast<PyObject*>(PyArray_DESCR(array())))),
        layout_(array()),
        first_(first),
        count_(count),
        width_(PyArray_ITEMSIZE(array())),
        swapped_(PyArray_ISBYTESWAPPED(array())),
        native_(PyArray_ISCARRAY_RO(array())),
        validity_(column.validity()) {}

  Keys keys() {
    const Keys all = values();
    if (!own_validity_.empty()) return all.with_validity(own_validity_);
    return validity_.bitmap.empty() ? all : all.with_validity(validity_.bitmap, first_);
  }

 private:
  Keys values() {
    switch (dtype()->type_num) {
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
      case NPY_LONGDOUBLE: return long_doubles();
      case NPY_HALF: throw KeyKindError(kHalfFloatRefusal);
      case NPY_STRING: return byte_strings();
      case NPY_UNICODE: return utf32_strings();
      case NPY_VSTRING: return variable_strings();
      case NPY_VOID: return binary();
      case NPY_TIMEDELTA: return times(Family::kDurations);
      // clang-format on
      case NPY_DATETIME:
        return times(column_.is_zoned ? Family::kZonedTimestamps : Family::kTimestamps);
      case NPY_BOOL:
        return decoded([](const char* at) { return *at != 0 ? 1 : 0; });
      default:
        throw KeyKindError(message("an array of ", nb::str(dtype_).c_str(), " does not hold keys; ",
                                   PyDataType_ISCOMPLEX(dtype())
                                       ? "pass keys.real, or keys.view(f'V{keys.itemsize}')"
                                       : "cast it to numbers, text or bytes with astype"));
    }
  }

  [[nodiscard]] PyArrayObject* array() const { return as_array(column_.array); }
  [[nodiscard]] PyArray_Descr* dtype() const {
    return reinterpret_cast<PyArray_Descr*>(dtype_.ptr());
  }

  // Calls `visit(element, position)` for each element that is not null.
  template <class Visit>
  void for_each(const Visit& visit) const {
    for (size_t i = first_; i < first_ + count_; ++i) {
      if (validity_[i]) visit(layout_[i], i);
    }
  }

  // The position of the first element that is not null and passes the test.
  template <class Test>
  [[nodiscard]] std::optional<size_t> find_if(const Test& test) const {
    for (size_t i = first_; i < first_ + count_; ++i) {
      if (validity_[i] && test(layout_[i])) return i;
    }
    return std::nullopt;
  }

  // `find_if`, for a test of an element's bytes that also works on many elements end to end. Where
  // it can, it tests those first, which is several times as fast.
  template <class Test>
  [[nodiscard]] std::optional<size_t> find_by_bytes(const Test& test) const {
    if (native_ && !test(std::string_view(layout_[first_], count_ * width_))) return std::nullopt;
    return find_if([&](const char* at) { return test(std::string_view(at, width_)); });
  }

  template <class IsValid>
  void find_nulls(const IsValid& is_valid) {
    own_validity_.resize((count_ + 7) / 8);
    for_each([&](const char* element, size_t position) {
      const size_t row = position - first_;
      own_validity_[row / 8] |= (is_valid(element) ? 1 : 0) << row % 8;
    });
  }

  template <class Decode>
  Keys computed(Declaration declaration, const Decode& decode) {
    const auto value_at = [&layout = layout_, first = first_, decode](size_t row, Arena& arena) {
      return decode(layout[first + row], arena);
    };
    source_.reset(new ComputedColumn(declaration, value_at));
    return {*source_, count_};
  }

  template <class T>
  [[nodiscard]] std::span<const T> in_place() const {
    return {reinterpret_cast<const T*>(layout_[first_]), count_};
  }

  template <Number T>
  Keys numbers() {
    if (native_) return Keys::numbers(in_place<T>());
    return decoded([swapped = swapped_](const char* at) { return load<T>(at, swapped); });
  }

  template <class Decode>
  Keys decoded(const Decode& decode) {
    source_ = std::make_unique<DecodedNumbers<Decode>>(layout_, first_, decode);
    return {*source_, count_};
  }

  // Equal values round to the same double, so rounding cannot make a filter miss a key.
  Keys long_doubles() {
    if (column_.is_exact) {
      for_each([&](const char* at, size_t) { check_unrounded(load<long double>(at, swapped_)); });
    }
    return decoded([swapped = swapped_](const char* at) {
      return static_cast<double>(load<long double>(at, swapped));
    });
  }

  Keys times(Family family) {
    const auto* metadata =
        reinterpret_cast<PyArray_DatetimeDTypeMetaData*>(PyDataType_C_METADATA(dtype()));
    const TimeUnit unit(metadata->meta, family);
    const std::optional length = unit.length();
    if (native_ && length) {
      return Keys::times(family, in_place<int64_t>(), std::chrono::nanoseconds(*length)).with_nat();
    }
    const ReleaseGil released({count_});
    find_nulls([&](const char* at) {
      const auto count = load<int64_t>(at, swapped_);
      if (count != kNat && !length) unit.check(count);
      return count != kNat;
    });
    return computed({family}, [unit, swapped = swapped_](const char* at, Arena& arena) {
      return Value::time(unit.nanoseconds(load<int64_t>(at, swapped)), arena);
    });
  }

  Keys binary() {
    if (native_) return Keys::fixed(layout_[first_], width_, count_);
    return computed(kDeclaredBinary, [width = width_](const char* at, Arena&) {
      return Value::string(Form::kBinary, {at, width});
    });
  }

  // A zero at the end of an `S` element is padding for text, but may be the last byte of a digest.
  Keys byte_strings() {
    const ReleaseGil released({count_});
    const std::optional padded =
        find_if([&](const char* at) { return width_ > 0 && at[width_ - 1] == 0; });
    if (!find_by_bytes(std::not_fn(looks_like_text))) {
      return computed({Family::kBytes, padded ? trait::kPadded : Traits{0}},
                      [width = width_](const char* at, Arena&) {
                        prefetch_ahead(at);
                        return Value::string(Form::kBytes, without_padding(at, width));
                      });
    }
    if (padded) {
      throw KeyKindError(message(
          "an array of dtype 'S", width_, "' holds binary values, and the one at position ",
          *padded, " ends in a zero byte, which NumPy takes for padding. If all values are ",
          width_, " bytes long, as digests are, pass keys.view('V", width_,
          "'), or give a record's field that dtype. If the zeros are padding, pass "
          "keys.astype(object)"));
    }
    return binary();
  }

  Keys utf32_strings() {
    const ReleaseGil released({count_});
    const auto is_faulty = [&](std::string_view utf32) { return !is_valid_utf32(utf32, swapped_); };
    if (const std::optional position = find_by_bytes(is_faulty)) {
      throw ArgumentError(message("the key at position ", *position,
                                  " has a lone surrogate, which UTF-8 cannot encode; pass bytes, "
                                  "as with [key.encode(errors='surrogatepass') for key in keys]"));
    }
    return computed(kDeclaredText,
                    [width = width_, swapped = swapped_](const char* at, Arena& arena) {
                      prefetch_ahead(at);
                      return Value::string(Form::kText, to_utf8({at, width}, swapped, arena));
                    });
  }

  Keys variable_strings() {
    const auto& type = *reinterpret_cast<PyArray_StringDTypeObject*>(dtype_.ptr());
    // Where the marker for a missing value is itself a string, NumPy treats it as that string.
    if (type.na_object != nullptr && type.has_string_na == 0) {
      const ReleaseGil released({count_});
      const LockedStrings strings(type);
      find_nulls([&](const char* at) { return !strings.is_missing(at); });
    }
    source_ = std::make_unique<VariableStrings>(type, layout_, first_);
    return {*source_, count_};
  }

  NumpyColumn column_;
  nb::object dtype_;
  Layout layout_;
  size_t first_;
  size_t count_;
  size_t width_;
  bool swapped_;
  bool native_;  // Contiguous, aligned and in this machine's byte order.
  Validity validity_;
  // Replaces `validity_` where an element's value can make it null too, as NaT does.
  std::vector<uint8_t> own_validity_;
  std::unique_ptr<Column> source_;
};

}  // namespace

Chunk chunk_of_array(const NumpyColumn& column, size_t first, size_t count) {
  return make_chunk(ArrayPart(column, first, count), [](ArrayPart& part) { return part.keys(); });
}

}  // namespace bloomline::python
