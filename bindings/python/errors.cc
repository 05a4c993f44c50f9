#include "bindings/python/errors.h"

#include <new>

namespace bloomline::python {
namespace {

// A message may quote a path, which need not be UTF-8.
nb::object message_of(const std::exception& error) {
  return nb::steal(PyUnicode_DecodeFSDefault(error.what()));
}

nb::object own_type(const char* name) {
  return nb::module_::import_("bloomline._errors").attr(name);
}

nb::object python_overfill(const OverfillError& error) {
  nb::object exception = own_type("OverfillError")(message_of(error));
  exception.attr("needed_capacity") = error.needed_capacity();
  exception.attr("saturated") = error.saturated();
  return exception;
}

void set_error(nb::handle exception) { PyErr_SetObject(exception.type().ptr(), exception.ptr()); }

// Sets Python's error for an exception of the library's, and rethrows any other.
void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const OverfillError& error) {
    set_error(python_overfill(error));
  } catch (const KeyKindError& error) {
    set_own_error("KeyKindError", error);
  } catch (const FormatError& error) {
    set_own_error("FormatError", error);
  } catch (const ArgumentError& error) {
    set_error(nb::handle(PyExc_ValueError)(message_of(error)));
  } catch (const MemoryError& error) {
    set_error(nb::handle(PyExc_MemoryError)(message_of(error)));
  } catch (const FileError& error) {
    set_error(nb::handle(PyExc_OSError)(error.error_number(), message_of(error)));
  } catch (const Error& error) {
    set_own_error("Error", error);
  }
}

}  // namespace

void set_own_error(const char* name, const std::exception& error) {
  set_error(own_type(name)(message_of(error)));
}

void set_python_error() noexcept {
  try {
    translate(std::current_exception(), nullptr);
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
}

void raise_overfill(const OverfillError& error, nb::handle is_new) {
  const nb::object exception = python_overfill(error);
  exception.attr("is_new") = is_new;
  set_error(exception);
  throw nb::python_error();
}

void register_errors() { nb::register_exception_translator(translate); }

}  // namespace bloomline::python
