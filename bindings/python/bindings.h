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
#include "bindings/python/key_options.h"
#include "bindings/python/shared.h"
#include "bloomline/errors.h"
#include "bloomline/filter.h"
#include "bloomline/message.h"

namespace bloomline::python {

void bind_filter(nb::module_& module);
void bind_growing_filter(nb::module_& module);
void bind_exact(nb::module_& module);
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
          allow_overfill, &kCheckInterrupt};
}

/// Defines the properties that show a filter's or a set's key type.
template <class Holder>
void bind_key_type(nb::class_<Shared<Holder>>& type) {
  using Self = const Shared<Holder>&;
  type.def_prop_ro(
      "key_kind", [](Self self) { return to_string(self.key_type().kind()); },
      "What the keys are, in a word: 'none', 'bytes', 'integers', 'timestamps', 'compound'...");
  type.def_prop_ro(
      "column_types", [](Self self) { return describe_columns(self.key_type()); },
      "What each column of the keys holds, in the words of the error messages.");
  type.def_prop_ro(
      "key_type", [](Self self) { return key_type_argument(self.key_type()); },
      "The `key_type=` for such keys: None, 'uuid', 'hex', or one of those for each column.");
  type.def_prop_ro(
      "ignore_case", [](Self self) { return self.key_type().text().ignore_case; },
      "Whether text matches in any case.");
  type.def_prop_ro(
      "trim", [](Self self) { return self.key_type().text().trim; },
      "Whether white space at both ends of text is dropped.");
}

/// Defines `repr`, with these properties and those of the key type.
template <class Holder>
void bind_repr(nb::class_<Shared<Holder>>& type, const char* properties) {
  type.def("__repr__", [properties](nb::handle self) { return repr_of(self, properties); });
}

/// Defines `repr` and the properties that describe a filter of fixed size.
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
      "The number of 64-byte cache lines.");
  type.def_prop_ro(
      "lines_per_key", [](Self self) { return self.parameters().shape.lines_per_key; },
      "The number of cache lines in which a key has bits.");
  type.def_prop_ro(
      "nbytes", [](Self self) { return size_in_bytes(self.parameters().shape); },
      "The size of the filter's bits. A saved filter has a header too.");
  bind_key_type(type);
  bind_repr(type, "capacity={0.capacity} fpr={0.fpr:.3g} seed={0.seed} nbytes={0.nbytes}");
}

template <class AnyFilter>
Fill fill_of(const Shared<AnyFilter>& self) {
  return self.read(self.whole_filter_work(), [](const AnyFilter& filter) { return filter.fill(); });
}

/// Defines the properties that tell how full a filter is.
template <class AnyFilter>
void bind_estimates(nb::class_<Shared<AnyFilter>>& type) {
  using Self = const Shared<AnyFilter>&;
  type.def_prop_ro(
      "estimated_count", [](Self self) { return std::llround(fill_of(self).keys); },
      "About how many distinct keys the filter holds. May read the whole filter.");
  type.def_prop_ro(
      "estimated_fpr", [](Self self) { return fill_of(self).fpr; },
      "About what the error rate is now. May read the whole filter.");
  type.def_prop_ro(
      "saturated", [](Self self) { return fill_of(self).saturated; },
      "Whether so few bits are clear that `estimated_count` is only a lower bound.");
}

}  // namespace bloomline::python
