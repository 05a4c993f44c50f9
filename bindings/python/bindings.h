// What the classes of the module have in common.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>

#include "bindings/python/errors.h"
#include "bindings/python/shared.h"
#include "bloomline/errors.h"
#include "bloomline/filter.h"
#include "common/message.h"

namespace bloomline::python {

void bind_filter(nb::module_& module);
void bind_pieces(nb::module_& module);
void bind_device_filter(nb::module_& module);

/// An argument that counts something. It may be a whole float, as in `capacity=1e8`.
inline uint64_t whole_number(nb::handle value, const char* name) {
  uint64_t number = 0;
  if (PyFloat_Check(value.ptr())) {
    const double real = PyFloat_AS_DOUBLE(value.ptr());
    if (real >= 0 && real < 0x1p64 && real == std::floor(real)) return static_cast<uint64_t>(real);
  } else if (PyIndex_Check(value.ptr()) == 0) {
    throw nb::type_error(
        message(name, " must be a whole number, not ", nb::inst_name(value).c_str()).c_str());
  } else if (nb::try_cast(value, number)) {
    return number;
  }
  throw ArgumentError(message(name, " must be a whole number from 0 to 2**64 - 1, but is ",
                              nb::repr(value).c_str()));
}

inline std::optional<uint64_t> optional_number(nb::handle value, const char* name) {
  return value.is_none() ? std::nullopt : std::optional(whole_number(value, name));
}

inline Sizing sizing_of(nb::handle capacity, std::optional<double> fpr, nb::handle max_bytes,
                        nb::handle seed) {
  return {optional_number(capacity, "capacity"), fpr, optional_number(max_bytes, "max_bytes"),
          whole_number(seed, "seed")};
}

inline Options options_of(nb::handle threads, bool allow_overfill = false) {
  const uint64_t count = optional_number(threads, "threads").value_or(0);
  return {static_cast<unsigned>(std::min<uint64_t>(count, std::numeric_limits<int>::max())),
          allow_overfill};
}

/// Defines `repr` and the properties that describe a filter.
template <class AnyFilter>
void bind_description(nb::class_<Shared<AnyFilter>>& type) {
  using Self = const Shared<AnyFilter>&;
  type.def_prop_ro(
      "capacity", [](Self self) { return self.parameters().capacity; },
      "The number of distinct keys that the filter was sized for.");
  type.def_prop_ro(
      "fpr", [](Self self) { return self.parameters().fpr; }, "The error rate that was asked for.");
  type.def_prop_ro(
      "seed", [](Self self) { return self.seed(); }, "The seed of the hash.");
  type.def_prop_ro(
      "line_count", [](Self self) { return self.parameters().shape.line_count; },
      "The number of 64-byte lines.");
  type.def_prop_ro(
      "lines_per_key", [](Self self) { return self.parameters().shape.lines_per_key; },
      "The number of lines in which a key has bits.");
  type.def_prop_ro(
      "nbytes", [](Self self) { return size_in_bytes(self.parameters().shape); },
      "The size of the lines. A saved filter is 64 bytes larger.");
  type.def_prop_ro(
      "key_kind", [](Self self) { return to_string(self.key_kind()); },
      "What the filter holds: 'none', 'bytes', 'integers', 'floats' or 'large floats'.");
  type.def("__repr__", [](nb::handle self) {
    return nb::str(
               "<{0.__class__.__module__}.{0.__class__.__name__} capacity={0.capacity} "
               "fpr={0.fpr:.3g} seed={0.seed} nbytes={0.nbytes} key_kind={0.key_kind!r}>")
        .format(self);
  });
}

template <class AnyFilter>
Fill fill_of(const Shared<AnyFilter>& self) {
  return self.read(self.every_line(), [](const AnyFilter& filter) { return filter.fill(); });
}

/// Defines the properties that tell how full a filter is.
template <class AnyFilter>
void bind_estimates(nb::class_<Shared<AnyFilter>>& type) {
  using Self = const Shared<AnyFilter>&;
  type.def_prop_ro(
      "estimated_count", [](Self self) { return std::llround(fill_of(self).keys); },
      "About how many distinct keys the filter holds. Reads every line.");
  type.def_prop_ro(
      "estimated_fpr", [](Self self) { return fill_of(self).fpr; },
      "About what the error rate is now. Reads every line.");
  type.def_prop_ro(
      "saturated", [](Self self) { return fill_of(self).saturated; },
      "Whether so few bits are clear that `estimated_count` is only a lower bound.");
}

}  // namespace bloomline::python
