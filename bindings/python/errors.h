// Turns the library's exceptions into Python's, and adds to their messages where a bad key was.
#pragma once

#include <nanobind/nanobind.h>

#include <cstddef>
#include <exception>

#include "bindings/python/gil.h"
#include "bloomline/errors.h"
#include "bloomline/message.h"

namespace bloomline::python {

/// Returns `step()`. If that throws for a bad key, this puts `where()` in front of the message.
template <class Where, class Step>
auto with_error_prefix(const Where& where, const Step& step) {
  try {
    return step();
  } catch (const KeyKindError& error) {
    throw KeyKindError(where() + error.what());
  } catch (const ArgumentError& error) {
    throw ArgumentError(where() + error.what());
  }
}

/// Returns `step()`, which takes the keys of an input from position `first` on. If that throws for
/// a bad key, this puts the key's position in the input in front of the message.
template <class Step>
auto with_error_position(size_t first, const Step& step) {
  try {
    return step();
  } catch (const MalformedKeyError& error) {
    throw ArgumentError(message("at position ", first + error.row(), ": ", error.what()));
  } catch (const KeyKindError& error) {
    if (first == 0) throw;
    throw KeyKindError(message("at position ", first, " or later: ", error.what()));
  }
}

/// Sets Python's error to the exception `name` of bloomline/_errors.py.
void set_own_error(const char* name, const std::exception& error);

/// Sets Python's error from the exception that is being handled. For use in type slots.
void set_python_error() noexcept;

/// Throws Python's `OverfillError`, with `is_new` as its attribute of that name.
[[noreturn]] void raise_overfill(const OverfillError& error, nb::handle is_new);

void register_errors();

}  // namespace bloomline::python
