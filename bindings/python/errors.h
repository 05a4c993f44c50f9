// The engine's exceptions as Python's, and the refusals that several inputs share.
#pragma once

#include <nanobind/nanobind.h>

#include <exception>

#include "bindings/python/gil.h"
#include "bloomline/errors.h"

namespace bloomline::python {

// A filter does not record units or scales, so it could not tell when two sides differ in them.
inline constexpr const char* kTemporalRefusal =
    "dates, times and durations are not keys, since equal ones in different units would not match. "
    "Cast both sides to one unit and then to int64, as with "
    "keys.astype('datetime64[us]').astype('int64') in NumPy and pandas, "
    "keys.cast(pa.timestamp('us')).cast(pa.int64()) in Arrow, keys.dt.epoch('us') in Polars or "
    "epoch_us(key) in DuckDB";
inline constexpr const char* kDecimalRefusal =
    "decimals are not keys, since equal ones of different scales would not match. Cast whole ones "
    "to int64, as with keys.cast(pa.int64()). Cast others to one scale on both sides and then to "
    "text, as with keys.cast(pa.decimal128(38, 6)).cast(pa.string())";

// Nor does it record a float's width, and nearly every id is rounded at this one.
inline constexpr const char* kHalfRefusal =
    "floats of 16 bits or fewer are not keys, since ids were rounded on the way to them (in "
    "float16, from 2048 on) and would not match. Keep ids as integers throughout. Cast true "
    "fractions to float32, as with keys.astype('float32') or keys.cast(pa.float32())";

/// Sets Python's error to the exception `name` of bloomline/_errors.py.
void set_own_error(const char* name, const std::exception& error);

/// Sets Python's error from the exception that is being handled. For use in type slots.
void set_python_error() noexcept;

/// Throws Python's `OverfillError`, with `is_new` as its attribute of that name.
[[noreturn]] void raise_overfill(const OverfillError& error, nb::handle is_new);

void register_errors();

}  // namespace bloomline::python
