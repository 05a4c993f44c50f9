// The engine's exceptions as Python's, and what the refusals of several inputs share.
#pragma once

#include <nanobind/nanobind.h>

#include <cstddef>
#include <exception>

#include "bindings/python/gil.h"
#include "bloomline/errors.h"
#include "bloomline/message.h"

namespace bloomline::python {

/// Returns `step()`. If that refuses its keys, the message starts with `where()`.
template <class Where, class Step>
auto explain(const Where& where, const Step& step) {
  try {
    return step();
  } catch (const KeyKindError& error) {
    throw KeyKindError(where() + error.what());
  } catch (const ArgumentError& error) {
    throw ArgumentError(where() + error.what());
  }
}

/// Returns `step()`, which takes the keys of an input from position `first` on. If it refuses them,
/// the message says where in the input that was.
template <class Step>
auto locate(size_t first, const Step& step) {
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
