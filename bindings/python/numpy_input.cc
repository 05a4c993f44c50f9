#include "bindings/python/numpy_input.h"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <memory>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "bindings/python/errors.h"
#include "bindings/python/object_values.h"
#include "bindings/python/time_unit.h"
#include "bloomline/columns.h"
#include "bloomline/errors.h"
#include "bloomline/message.h"
#include "bloomline/text.h"

namespace bloomline::python {
namespace {

// Values are read in short runs, between which the processor's own prefetching stops.
void prefetch_ahead(std::string_view bytes) {
  constexpr size_t kBytesAhead = 4096;
  __builtin_prefetch(bytes.data() + kBytesAhead);
}

// NumPy pads `S` and `U` elements with zeros, which are no part of the value.
std::string_view without_padding(const char* element, size_t size, size_t unit) {
  while (size >= 8 && load<uint64_t>(element + size - 8) == 0) size -= 8;
  while (size > 0 && element[size - 1] == 0) --size;
  return {element, (size + unit - 1) / unit * unit};
}

bool has_utf8(char32_t point) { return point < 0xd800 || (point > 0xdfff && point <= 0x10ffff); }

// The UTF-8 of UTF-32 text, which is never longer.
std::string_view to_utf8(std::string_view utf32, bool swapped, Arena& arena) {
  char* const start = arena.take(utf32.size());
  char* next = start;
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
  return {start, next};
}

// Whether the bytes are UTF-8 with no control character but zeros and white space.
bool looks_like_text(std::string_view bytes) {
  uint8_t has_control = 0;
  uint8_t all_bits = 0;
  for (const uint8_t byte : bytes) {
    has_control |= static_cast<uint8_t>(byte != 0 && byte < ' ' && (byte < '\t' || byte > '\r'));
    all_bits |= byte;
  }
  return has_control == 0 && (all_bits < 0x80 || is_utf8(bytes));
}

// The strings of a `StringDType` array, which stay where they are only while this exists.
class LockedStrings {
 public:
  explicit LockedStrings(const PyArray_StringDTypeObject& dtype)
      : dtype_(dtype),
        allocator_(NpyString_acquire_allocator(&dtype), NpyString_release_allocator) {}

  [[nodiscard]] bool is_missing(const char* element) const {
    npy_static_string text{};
    return unpack(element, text) != 0;
  }

  std::string_view operator[](const char* element) const {
    npy_static_string text{};
    if (unpack(element, text) != 0) text = dtype_.default_string;
    return {text.buf, text.size};
  }

 private:
  int unpack(const char* element, npy_static_string& text) const {
    return NpyString_load(allocator_.get(),
                          reinterpret_cast<const npy_packed_static_string*>(element), &text);
  }

  const PyArray_StringDTypeObject& dtype_;
  std::unique_ptr<npy_string_allocator, void (*)(npy_string_allocator*)> allocator_;
};

// `Arena::copy`, without a call for the commonest lengths.
std::string_view copy_quickly(std::string_view text, Arena& arena) {
  constexpr size_t kHalf = 16;
  if (text.size() < kHalf || text.size() > 2 * kHalf) return arena.copy(text);
  char* copy = arena.take(text.size());
  std::memcpy(copy, text.data(), kHalf);
  std::memcpy(copy + text.size() - kHalf, text.data() + text.size() - kHalf, kHalf);
  return {copy, text.size()};
}

class VariableStrings final : public Column {
 public:
  VariableStrings(const PyArray_StringDTypeObject& dtype, Layout layout, size_t first)
      : dtype_(dtype), layout_(std::move(layout)), first_(first) {}

  [[nodiscard]] Declaration declaration() const override { return kDeclaredText; }

  void read(Rows rows, Values& values) const override {
    const LockedStrings strings(dtype_);
    values.fill(rows, [&](size_t row) {
      // A short string lies in its element. Another thread could free any other once we unlock.
      const char* element = layout_[first_ + row];
      const std::string_view text = strings[element];
      prefetch_ahead({element, 1});
      prefetch_ahead(text);
      return Value::string(Form::kText,
                           text.data() == element ? text : copy_quickly(text, values.arena));
    });
  }

 private:
  const PyArray_StringDTypeObject& dtype_;
  Layout layout_;
  size_t first_;
};

// Some elements of an array, with all that their `Keys` point to.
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
        return computed(kDeclaredIntegers,
                        [](const char* at, Arena&) { return Value::number(*at != 0 ? 1 : 0); });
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
    return computed(std::floating_point<T> ? kDeclaredFloats : kDeclaredIntegers,
                    [swapped = swapped_](const char* at, Arena&) {
                      return Value::number(load<T>(at, swapped));
                    });
  }

  // Rounding can join two keys, but never parts equal ones, so a filter can bear it.
  Keys long_doubles() {
    if (column_.is_exact) {
      for_each([&](const char* at, size_t) { check_unrounded(load<long double>(at, swapped_)); });
    }
    return computed(kDeclaredFloats, [swapped = swapped_](const char* at, Arena&) {
      return Value::number(static_cast<double>(load<long double>(at, swapped)));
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
    if (!without_gil({count_}, [&] { return holds_binary(); })) {
      return computed(kDeclaredBytes, [width = width_](const char* at, Arena&) {
        return Value::string(Form::kBytes, without_padding(at, width, 1));
      });
    }
    for_each([&](const char* at, size_t position) {
      if (at[width_ - 1] != 0) return;
      throw KeyKindError(message(
          "an array of dtype 'S", width_, "' holds binary values, and the one at position ",
          position, " ends in a zero byte, which NumPy takes for padding. If all values are ",
          width_, " bytes long, as digests are, pass keys.view('V", width_,
          "'), or give a record's field that dtype. If the zeros are padding, pass "
          "keys.astype(object)"));
    });
    return binary();
  }

  [[nodiscard]] bool holds_binary() const {
    if (native_ && looks_like_text({layout_[first_], count_ * width_})) return false;
    bool is_text = true;
    for_each([&](const char* at, size_t) { is_text = is_text && looks_like_text({at, width_}); });
    return !is_text;
  }

  Keys utf32_strings() {
    const ReleaseGil released({count_});
    for_each([&](const char* element, size_t position) {
      unsigned faults = 0;
      for (size_t at = 0; at < width_; at += sizeof(char32_t)) {
        faults += has_utf8(load<char32_t>(element + at, swapped_)) ? 0 : 1;
      }
      if (faults == 0) return;
      throw ArgumentError(message("the key at position ", position,
                                  " has a lone surrogate, which UTF-8 cannot encode; pass bytes, "
                                  "as with [key.encode(errors='surrogatepass') for key in keys]"));
    });
    return computed(kDeclaredText,
                    [width = width_, swapped = swapped_](const char* at, Arena& arena) {
                      const std::string_view utf32 = without_padding(at, width, sizeof(char32_t));
                      return Value::string(Form::kText, to_utf8(utf32, swapped, arena));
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
  std::vector<uint8_t> own_validity_;  // In place of `validity_`, where elements can be null too.
  std::unique_ptr<Column> source_;
};

}  // namespace

Chunk chunk_of_array(const NumpyColumn& column, size_t first, size_t count) {
  return make_chunk(ArrayPart(column, first, count), [](ArrayPart& part) { return part.keys(); });
}

}  // namespace bloomline::python
