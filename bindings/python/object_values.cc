#include "bindings/python/object_values.h"

#include <datetime.h>

#include <chrono>
#include <cmath>
#include <limits>
#include <optional>
#include <string_view>

#include "bindings/python/errors.h"
#include "bindings/python/numpy_api.h"
#include "bindings/python/plain_keys.h"
#include "bindings/python/time_unit.h"
#include "bloomline/errors.h"

namespace bloomline::python {
namespace {

using std::chrono::nanoseconds;

// These are never released, since they are needed for as long as the process runs.
PyTypeObject* decimal_type;
PyTypeObject* uuid_type;
nb::handle int_name;  // The str "int", for reading a UUID's attribute of that name.

PyTypeObject* import_type(const char* module, const char* name) {
  nb::object type = nb::module_::import_(module).attr(name);
  return reinterpret_cast<PyTypeObject*>(type.release().ptr());
}

Cell number(const Value& value) { return {{Family::kNumbers}, value}; }

Cell wide_integer(nb::handle integer, Arena& arena) {
  const nb::object limit = checked(PyNumber_Power(nb::int_(10).ptr(), nb::int_(76).ptr(), Py_None));
  // A plain int, since `str` of an enum gives its name.
  const nb::object exact = checked(PyNumber_Index(integer.ptr()));
  if (checked(PyNumber_Absolute(exact.ptr())) >= limit) {
    PyErr_SetString(PyExc_OverflowError,
                    "an integer key has at most 76 digits; turn wider ones into text or bytes on "
                    "both sides, as with hex(key)");
    throw nb::python_error();
  }
  return number(Value::parse_decimal(nb::str(exact).c_str(), arena));
}

Cell decimal(nb::handle object, Arena& arena) {
  const nb::object printed = checked(decimal_type->tp_str(object.ptr()));
  const std::string_view text = text_of(printed.ptr());
  if (text.find("NaN") != std::string_view::npos) return number(Value::nan());
  if (text.ends_with("Infinity")) {
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    return number(Value::number(text.starts_with('-') ? -kInfinity : kInfinity));
  }
  return number(Value::parse_decimal(text, arena));
}

Cell uuid(nb::handle object, Arena& arena) {
  const nb::object bits = object.attr(int_name);
  const uint64_t halves[] = {PyLong_AsUnsignedLongLongMask((bits >> nb::int_(64)).ptr()),
                             PyLong_AsUnsignedLongLongMask(bits.ptr())};
  const uint64_t big_endian[] = {__builtin_bswap64(halves[0]), __builtin_bswap64(halves[1])};
  const std::string_view bytes(reinterpret_cast<const char*>(big_endian), sizeof big_endian);
  return {{Family::kUuids}, Value::string(Form::kBinary, arena.copy(bytes))};
}

// `scalar` is a datetime64 or a timedelta64, which have the same fields.
Cell numpy_time(nb::handle scalar, Family family, Arena& arena) {
  const auto& time = *reinterpret_cast<PyDatetimeScalarObject*>(scalar.ptr());
  if (time.obval == kNat) return {};
  const TimeUnit unit(time.obmeta, family);
  unit.check(time.obval);
  return {{family}, Value::time(unit.nanoseconds(time.obval), arena)};
}

// pandas' Timestamp, Timedelta and NaT are subclasses of datetime and timedelta, whose fields lack
// the nanoseconds and cannot show NaT. So this reads them as NumPy scalars.
std::optional<Cell> pandas_time(nb::handle object, Family family, Arena& arena) {
  if (PyDateTime_CheckExact(object.ptr()) || PyDelta_CheckExact(object.ptr())) return std::nullopt;
  const nb::object scalar = nb::getattr(object, "asm8", nb::none());
  if (!PyArray_IsScalar(scalar.ptr(), Datetime) && !PyArray_IsScalar(scalar.ptr(), Timedelta)) {
    return std::nullopt;
  }
  return numpy_time(scalar, family, arena);
}

__int128_t days_long(int64_t days) {
  return __int128_t{days} * nanoseconds(std::chrono::days(1)).count();
}

int64_t clock_time(int hours, int minutes, int seconds, int microseconds) {
  return ((int64_t{hours} * 60 + minutes) * 60 + seconds) * 1'000'000'000 + microseconds * 1000L;
}

__int128_t length_of(PyObject* delta) {
  return days_long(PyDateTime_DELTA_GET_DAYS(delta)) +
         clock_time(0, 0, PyDateTime_DELTA_GET_SECONDS(delta),
                    PyDateTime_DELTA_GET_MICROSECONDS(delta));
}

__int128_t midnight_of(PyObject* date) {
  const std::chrono::sys_days day = std::chrono::year(PyDateTime_GET_YEAR(date)) /
                                    PyDateTime_GET_MONTH(date) / PyDateTime_GET_DAY(date);
  return days_long(day.time_since_epoch().count());
}

Cell timestamp(PyObject* object, Arena& arena) {
  const bool has_tzinfo = PyDateTime_DATE_GET_TZINFO(object) != Py_None;
  if (const std::optional cell =
          pandas_time(object, has_tzinfo ? Family::kZonedTimestamps : Family::kTimestamps, arena)) {
    return *cell;
  }
  const __int128_t local =
      midnight_of(object) +
      clock_time(PyDateTime_DATE_GET_HOUR(object), PyDateTime_DATE_GET_MINUTE(object),
                 PyDateTime_DATE_GET_SECOND(object), PyDateTime_DATE_GET_MICROSECOND(object));
  const nb::object offset = has_tzinfo ? nb::handle(object).attr("utcoffset")() : nb::none();
  if (!PyDelta_Check(offset.ptr())) return {{Family::kTimestamps}, Value::time(local, arena)};
  return {{Family::kZonedTimestamps}, Value::time(local - length_of(offset.ptr()), arena)};
}

Cell time_of_day(PyObject* object, Arena& arena) {
  if (PyDateTime_TIME_GET_TZINFO(object) != Py_None) {
    throw KeyKindError(
        "a time of day with a zone is not a key, since it needs a date to be compared; drop the "
        "zone with key.replace(tzinfo=None)");
  }
  const int64_t since_midnight =
      clock_time(PyDateTime_TIME_GET_HOUR(object), PyDateTime_TIME_GET_MINUTE(object),
                 PyDateTime_TIME_GET_SECOND(object), PyDateTime_TIME_GET_MICROSECOND(object));
  return {{Family::kTimesOfDay}, Value::time(since_midnight, arena)};
}

// A quick test for four common classes. A test that allows subclasses must search the bases.
bool is_standard_value(PyObject* object) {
  return PyDateTime_CheckExact(object) || PyDate_CheckExact(object) ||
         Py_IS_TYPE(object, uuid_type) || Py_IS_TYPE(object, decimal_type);
}

Cell date(PyObject* object, Arena& arena) {
  return {{Family::kTimestamps}, Value::time(midnight_of(object), arena)};
}

// `cell_of`, for an object that `visit_plain_key` does not read.
Cell other_cell(PyObject* object, Arena& arena, bool is_exact, nb::object& copy) {
  if (PyDate_CheckExact(object)) return date(object, arena);
  if (Py_IS_TYPE(object, uuid_type)) return uuid(object, arena);
  if (Py_IS_TYPE(object, decimal_type)) return decimal(object, arena);
  if (PyDateTime_Check(object)) return timestamp(object, arena);
  if (PyDate_Check(object)) return date(object, arena);
  if (PyTime_Check(object)) return time_of_day(object, arena);
  if (PyDelta_Check(object)) {
    if (const std::optional cell = pandas_time(object, Family::kDurations, arena)) return *cell;
    return {{Family::kDurations}, Value::time(length_of(object), arena)};
  }
  if (PyObject_TypeCheck(object, uuid_type)) return uuid(object, arena);
  if (PyObject_TypeCheck(object, decimal_type)) return decimal(object, arena);
  if (PyLong_Check(object)) return wide_integer(object, arena);
  if (PyArray_IsScalar(object, Datetime)) return numpy_time(object, Family::kTimestamps, arena);
  if (PyArray_IsScalar(object, Timedelta)) return numpy_time(object, Family::kDurations, arena);
  if (PyArray_IsScalar(object, Half)) throw KeyKindError(kHalfFloatRefusal);
  if (PyArray_IsScalar(object, LongDouble)) {
    const long double real = PyArrayScalar_VAL(object, LongDouble);
    if (is_exact) check_unrounded(real);
    return number(Value::number(static_cast<double>(real)));
  }
  copy = input_helper("plain_key")(nb::handle(object));
  return cell_of(copy, arena, is_exact, copy);
}

}  // namespace

void import_value_types() {
  PyDateTime_IMPORT;
  if (PyDateTimeAPI == nullptr) throw nb::python_error();
  decimal_type = import_type("decimal", "Decimal");
  uuid_type = import_type("uuid", "UUID");
  int_name = checked(PyUnicode_InternFromString("int")).release();
}

nb::object input_helper(const char* name) {
  // Initialising the static with the import could deadlock: the import releases the GIL, and a
  // second thread would then wait for the static while it holds the GIL.
  static nb::handle module;
  if (!module.is_valid()) module = nb::module_::import_("bloomline._inputs").release();
  return module.attr(name);
}

bool is_scalar(PyObject* object) {
  constexpr auto kFlags =
      Py_TPFLAGS_UNICODE_SUBCLASS | Py_TPFLAGS_LONG_SUBCLASS | Py_TPFLAGS_BYTES_SUBCLASS;
  return PyType_HasFeature(Py_TYPE(object), kFlags) != 0 || object == Py_None ||
         is_standard_value(object) || PyFloat_Check(object) || PyDate_Check(object) ||
         PyTime_Check(object) || PyDelta_Check(object) || PyObject_TypeCheck(object, uuid_type) ||
         PyObject_TypeCheck(object, decimal_type) || PyArray_IsScalar(object, Generic);
}

Cell cell_of(nb::handle object, Arena& arena, bool is_exact, nb::object& copy) {
  if (is_standard_value(object.ptr())) return other_cell(object.ptr(), arena, is_exact, copy);
  return visit_plain_key(object.ptr(), [&]<class T>(const T& key) -> Cell {
    if constexpr (std::same_as<T, std::string_view>) {
      return {{Family::kBytes}, Value::string(Form::kText, key)};
    } else if constexpr (std::same_as<T, Binary>) {
      return {{Family::kBytes}, Value::string(Form::kBinary, key.bytes)};
    } else if constexpr (std::same_as<T, Null>) {
      return {};
    } else if constexpr (std::same_as<T, Nan>) {
      return number(Value::nan());
    } else if constexpr (std::same_as<T, Other>) {
      return other_cell(object.ptr(), arena, is_exact, copy);
    } else {
      return number(Value::number(key));
    }
  });
}

void check_unrounded(long double real) {
  if (static_cast<double>(real) == real || std::isnan(real)) return;
  throw ArgumentError(
      "a long double has more digits than a key can hold, so it could be taken for another; round "
      "it yourself with keys.astype('float64')");
}

}  // namespace bloomline::python
