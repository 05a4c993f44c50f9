// The methods that take keys, for every filter and set in host memory.
#pragma once

#include <nanobind/nanobind.h>

#include <exception>
#include <optional>
#include <string_view>

#include "bindings/python/batch_calls.h"
#include "bindings/python/errors.h"
#include "bindings/python/plain_keys.h"
#include "bindings/python/shared.h"

namespace bloomline::python {

/// Whether a str may be passed to `holder` as a bare `std::string_view`. Not for UUIDs and hex
/// keys, where it matters whether a string is text or binary.
template <class Holder>
bool takes_plain_text(const Holder& holder) {
  return !holder.key_type().column(0).parses_text();
}

/// The fast path for one key. Returns `call(key)` if the object is a number or a string that needs
/// no conversion, and false for None. Any other object gives no value, and needs the batch path.
template <class Holder, class Call>
std::optional<bool> with_plain_key(PyObject* object, const Holder& holder, Batch::Use use,
                                   const Call& call) {
  return visit_plain_key(object, [&]<class T>(const T& key) -> std::optional<bool> {
    if constexpr (Number<T>) {
      return call(key);
    } else if constexpr (std::same_as<T, std::string_view>) {
      if (takes_plain_text(holder)) return call(key);
    } else if constexpr (std::same_as<T, Binary>) {
      if (takes_plain_text(holder) && PlainBytes(holder.key_type(), use).includes(key)) {
        return call(key.bytes);
      }
    } else if constexpr (std::same_as<T, Null>) {
      return false;
    }
    return std::nullopt;
  });
}

template <class Holder>
std::optional<bool> contains_plain_key(const Shared<Holder>& self, PyObject* object) {
  const Holder& holder = self.read_under_gil();
  return with_plain_key(object, holder, Batch::Use::kQuery,
                        [&](const auto& key) { return holder.contains(key); });
}

template <class Holder>
[[gnu::noinline]] bool contains_any_key(const Shared<Holder>& self, PyObject* key) {
  const std::optional answer = contains_plain_key(self, key);
  return answer ? *answer : contains_one(self, key);
}

/// `key in self`. As a type slot, it skips the parsing of arguments. str and int have their own
/// paths, because on the shared path the compiler branches on the answer, which is unpredictable.
template <class Holder>
[[gnu::flatten]] int contains_slot(PyObject* object, PyObject* key) noexcept {
  try {
    const Shared<Holder>& self = Shared<Holder>::from_python(object);
    const Holder& holder = self.read_under_gil();
    if (PyUnicode_CheckExact(key) && takes_plain_text(holder)) return holder.contains(text_of(key));
    if (PyLong_CheckExact(key)) {
      if (const std::optional integer = signed_of(key)) return holder.contains(*integer);
    }
    return contains_any_key(self, key);
  } catch (const std::exception&) {
    set_python_error();
    return -1;
  }
}

/// Adds one key by the fast path. Returns false if the object needs the batch path.
template <class Holder>
bool add_plain_key(Shared<Holder>& self, PyObject* object, const Options& options) {
  // The lock is not taken, so no signal handler may run.
  const Options uninterrupted{options.threads, options.allow_overfill};
  Holder& holder = self.write_under_gil();
  const auto add_one = [&](const auto& key) { return holder.add(key, uninterrupted); };
  return with_plain_key(object, holder, Batch::Use::kAdd, add_one).has_value();
}

template <class AnyFilter>
void add(Shared<AnyFilter>& self, nb::handle keys, nb::handle threads, bool allow_overfill) {
  const Options options = options_of(threads, allow_overfill);
  if (!add_plain_key(self, keys.ptr(), options)) add_batches(self, keys, options);
}

template <class Holder>
nb::object contains(const Shared<Holder>& self, nb::handle keys, nb::handle threads) {
  const Options options = options_of(threads);
  if (const std::optional answer = contains_plain_key(self, keys.ptr())) return nb::bool_(*answer);
  return contains_batches(self, keys, options);
}

/// A class of the package `bloomline`, with the operator `in`.
template <class Holder>
nb::class_<Shared<Holder>> define_class(nb::module_& module, const char* name, const char* doc) {
  static const PyType_Slot slots[] = {
      {Py_sq_contains, reinterpret_cast<void*>(contains_slot<Holder>)}, {0, nullptr}};
  nb::class_<Shared<Holder>> type(module, name, nb::type_slots(slots), nb::is_final(),
                                  nb::is_weak_referenceable(), doc);
  type.attr("__module__") = "bloomline";
  return type;
}

/// Defines a filter's `add`, `add_new`, `contains`, `count`, `indices` and `check_fill`.
template <class AnyFilter>
void bind_filter_keys(nb::class_<Shared<AnyFilter>>& type) {
  const auto keys = nb::arg("keys").none();
  const auto threads = nb::arg("threads") = nb::none();
  const auto allow_overfill = nb::arg("allow_overfill") = false;
  type.def("add", add<AnyFilter>, keys, nb::kw_only(), threads, allow_overfill,
           "Adds an array, a column, a table, a stream or an iterable of keys, or one key.\n\n"
           "If the filter is then overfilled, raises OverfillError after all keys are in, unless\n"
           "`allow_overfill`.");
  type.def("add_new", add_new<AnyFilter>, keys, nb::kw_only(), threads, allow_overfill,
           "As `add`, and returns a mask of the keys that were surely absent at their turn.\n\n"
           "A repeat is never flagged; a first occurrence is, but for the error rate.");
  type.def("contains", contains<AnyFilter>, keys, nb::kw_only(), threads,
           "A mask, in the shape of `keys`, of those that may be present; for one key, a bool.\n\n"
           "False is always right. A null answers False.");
  type.def("count", count<AnyFilter>, keys, nb::kw_only(), threads,
           "The number of keys that may be present.");
  type.def("indices", indices<AnyFilter>, keys, nb::kw_only(), threads,
           "The positions of the keys that may be present, ascending, as in `numpy.flatnonzero`.");
  type.def(
      "check_fill",
      [](Shared<AnyFilter>& self) {
        self.write(self.whole_filter_work(), [](auto& f) { f.check_fill(); });
      },
      "Raises OverfillError if the filter is overfilled, as it may be after `allow_overfill`.");
}

}  // namespace bloomline::python
