// The methods that copy, save and load, for every filter and set in host memory.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>

#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>

#include "bindings/python/numpy_api.h"
#include "bindings/python/shared.h"
#include "bloomline/format.h"

namespace bloomline::python {

/// Defines `==`, `clear` and the ways to copy.
template <class Holder>
void bind_copies(nb::class_<Shared<Holder>>& type) {
  using Self = const Shared<Holder>&;
  const auto copy = [](Self self) {
    return Shared<Holder>(
        self.read(self.whole_filter_work(), [](const Holder& held) { return held; }));
  };
  type.def(
      "__eq__", [](Self a, Self b) { return a.read_with(b, std::equal_to()); }, nb::is_operator());
  type.attr("__hash__") = nb::none();
  type.def(
      "clear", [](Shared<Holder>& self) { self.write(self.whole_filter_work(), &Holder::clear); },
      "Removes all keys, and forgets their type. `ignore_case`, `trim` and `key_type` stay.");
  type.def("copy", copy, "An independent copy with the same keys. It is always writable.");
  type.def("__copy__", copy);
  type.def("__deepcopy__", [copy](Self self, nb::handle /*memo*/) { return copy(self); });
}

/// Writes straight into the bytes object, so that a large filter is not copied twice.
template <class Holder>
nb::object to_bytes(const Shared<Holder>& self) {
  const auto size_of = [](const Holder& held) {
    if constexpr (std::same_as<Holder, Filter>) {
      return format::saved_size(held.storage().ledger());
    } else {
      return held.saved_size();
    }
  };
  while (true) {  // Another thread may change the size between the two steps.
    const size_t size = self.read(self.whole_filter_work(), size_of);
    nb::object bytes = checked(PyBytes_FromStringAndSize(nullptr, size));
    const std::span room = std::as_writable_bytes(std::span(PyBytes_AS_STRING(bytes.ptr()), size));
    const bool is_written = self.read({size / sizeof(Line)}, [&](const Holder& held) {
      if (size_of(held) != size) return false;
      if constexpr (std::same_as<Holder, Filter>) {
        format::write(held.storage(), room);
      } else {
        held.write(room);
      }
      return true;
    });
    if (is_written) return bytes;
  }
}

template <class Holder>
Shared<Holder> from_bytes(nb::handle data) {
  Py_buffer view{};
  if (PyObject_GetBuffer(data.ptr(), &view, PyBUF_SIMPLE) != 0) throw nb::python_error();
  const std::unique_ptr<Py_buffer, void (*)(Py_buffer*)> release(&view, PyBuffer_Release);
  const std::span bytes(static_cast<const std::byte*>(view.buf), view.len);
  return Shared<Holder>(
      without_gil({bytes.size() / sizeof(Line)}, [&] { return Holder::from_bytes(bytes); }));
}

/// Defines `save`, `load`, the same for bytes, and pickling.
template <class Holder>
void bind_files(nb::class_<Shared<Holder>>& type) {
  using Self = const Shared<Holder>&;
  using Path = const std::filesystem::path&;
  type.def(
      "save", [](Self self, Path path) { self.read({}, [&](auto& held) { held.save(path); }); },
      nb::arg("path"), "Replaces the file atomically: after any failure it is whole, old or new.");
  type.def_static(
      "load", [](Path path) { return Shared(without_gil({}, [&] { return Holder::load(path); })); },
      nb::arg("path"), "Reads what `save` wrote. Raises FormatError unless every byte is sound.");
  type.def("to_bytes", to_bytes<Holder>, "What `save` would write.");
  type.def("__bytes__", to_bytes<Holder>);
  type.def_static("from_bytes", from_bytes<Holder>, nb::arg("data"),
                  "As `load`, from a bytes-like object.");
  type.def("__reduce__", [](Self self) {
    const nb::object call = nb::module_::import_("operator").attr("methodcaller");
    return nb::make_tuple(call("from_bytes", to_bytes(self)),
                          nb::make_tuple(nb::type<Shared<Holder>>()));
  });
}

/// Defines a filter's `map` and `read_only`.
template <class AnyFilter>
void bind_mapping(nb::class_<Shared<AnyFilter>>& type) {
  type.def_static(
      "map",
      [](const std::filesystem::path& path) {
        return Shared(without_gil({}, [&] { return AnyFilter::map(path); }));
      },
      nb::arg("path"),
      "As `load`, but read-only, with one copy in memory for all processes.\n\n"
      "The file may be replaced meanwhile, as `save` does, but not overwritten.");
  type.def_prop_ro(
      "read_only",
      [](const Shared<AnyFilter>& self) {
        if constexpr (std::same_as<AnyFilter, Filter>) {
          return self.read_under_gil().storage().read_only();
        } else {
          return self.read_under_gil().read_only();
        }
      },
      "Whether the filter is mapped from a file.");
}

}  // namespace bloomline::python
