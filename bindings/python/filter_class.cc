// The class bloomline.Filter.

#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>

#include <filesystem>
#include <functional>
#include <limits>
#include <memory>
#include <span>

#include "bindings/python/answers.h"
#include "bindings/python/batch_calls.h"
#include "bindings/python/bindings.h"
#include "bindings/python/input.h"
#include "bindings/python/numpy_api.h"
#include "bindings/python/object_input.h"
#include "bloomline/builder.h"
#include "bloomline/format.h"

namespace bloomline::python {
namespace {

using namespace nb::literals;
using Class = nb::class_<SharedFilter>;
using Path = std::filesystem::path;

// Returns `call(key)` for a plain key, or false for a null.
template <class Call>
bool with_key(PyObject* key, const SharedFilter& self, const Call& call) {
  return visit_plain_key(key, [&]<class T>(const T& value) {
    if constexpr (std::same_as<T, Null>) {
      return false;
    } else if constexpr (std::same_as<T, Nan>) {
      return self.key_kind() != KeyKind::kBytes && call(std::numeric_limits<double>::quiet_NaN());
    } else {
      return call(value);
    }
  });
}

bool contains_key(const SharedFilter& self, PyObject* key) {
  return with_key(key, self,
                  [&](const auto& value) { return self.read_briefly().contains(value); });
}

[[gnu::noinline]] bool contains_any_key(const SharedFilter& self, PyObject* key) {
  return contains_key(self, to_plain_key(key).ptr());
}

// `key in filter`. As a type slot, it skips the parsing of arguments. The commonest types have
// their own paths, since where all paths join, the compiler branches on the unpredictable answer.
[[gnu::flatten]] int contains_slot(PyObject* object, PyObject* key) noexcept {
  try {
    const SharedFilter& self = SharedFilter::inside(object);
    if (PyUnicode_CheckExact(key)) return self.read_briefly().contains(text_of(key));
    if (PyLong_CheckExact(key)) return self.read_briefly().contains(integer_of(key));
    return contains_any_key(self, key);
  } catch (const std::exception&) {
    set_python_error();
    return -1;
  }
}

void add(SharedFilter& self, nb::handle keys, nb::handle threads, bool allow_overfill) {
  const Options options = options_of(threads, allow_overfill);
  if (is_plain_key(keys.ptr())) {
    with_key(keys.ptr(), self,
             [&](const auto& key) { return self.write_briefly().add(key, options); });
    return;
  }
  add_batches(self, keys, options);
}

nb::object add_new(SharedFilter& self, nb::handle keys, nb::handle threads, bool allow_overfill) {
  const Options options = options_of(threads, allow_overfill);
  const Input input(keys);
  Answers<uint8_t> answers;
  DeferredOverfill overfill;
  read_for(self, input, [&](const Keys& batch) {
    const std::span flags = answers.append(batch.size());
    self.write({batch.size()},
               [&](Filter& f) { overfill.run([&] { f.add_new(batch, flags, options); }); });
  });
  nb::object is_new = answers.finish_like(input);
  overfill.raise_if_any(is_new);
  return is_new;
}

nb::object contains(const SharedFilter& self, nb::handle keys, nb::handle threads) {
  const Options options = options_of(threads);
  if (is_plain_key(keys.ptr())) return nb::bool_(contains_key(self, keys.ptr()));
  return contains_batches(self, keys, options);
}

SharedFilter from_keys(nb::handle keys, double fpr, nb::handle seed_argument, nb::handle threads) {
  const Options options = options_of(threads);
  const uint64_t seed = whole_number(seed_argument, "seed");
  Builder builder(fpr, seed);
  const Input input(keys);
  const auto read_into = [&](auto& target) {
    input.read(seed, KeyKind::kNone, [&](const Keys& batch) {
      without_gil({batch.size()}, [&] { target.add(batch, options); });
    });
  };
  if (const std::optional count = input.count()) {  // Then no hash needs to be kept.
    Filter filter({.capacity = count, .fpr = fpr, .seed = seed});
    read_into(filter);
    return SharedFilter(std::move(filter));
  }
  read_into(builder);
  return SharedFilter(without_gil({builder.size()}, [&] { return builder.build(options); }));
}

void bind_keys(Class& type) {
  const auto keys = "keys"_a.none();
  const auto threads = "threads"_a = nb::none();
  const auto allow_overfill = "allow_overfill"_a = false;
  type.def_static("from_keys", from_keys, keys, "fpr"_a = kDefaultFpr, nb::kw_only(), "seed"_a = 0,
                  threads,
                  "A filter that holds the keys, with their number as its capacity.\n\n"
                  "Streams and Python objects take 8 bytes a key until all are counted.");
  type.def("add", add, keys, nb::kw_only(), threads, allow_overfill,
           "Adds an array, a column, a stream or an iterable of keys, or one key.\n\n"
           "If the error rate is then over twice the one asked for, raises OverfillError after\n"
           "all keys are in, unless `allow_overfill`.");
  type.def("add_new", add_new, keys, nb::kw_only(), threads, allow_overfill,
           "As `add`, and returns a mask of the keys that were surely absent at their turn.\n\n"
           "A repeat is never flagged; a first occurrence is, but for the error rate.");
  type.def("contains", contains, keys, nb::kw_only(), threads,
           "A mask, in the shape of `keys`, of those that may be present; for one key, a bool.\n\n"
           "False is always right. A null answers False.");
  type.def("count", count<Filter>, keys, nb::kw_only(), threads,
           "The number of keys that may be present.");
  type.def("indices", indices<Filter>, keys, nb::kw_only(), threads,
           "The positions of the keys that may be present, ascending, as in `numpy.flatnonzero`.");
}

void unite(SharedFilter& self, const SharedFilter& other, nb::handle threads, bool allow_overfill) {
  const Options options = options_of(threads, allow_overfill);
  self.write_with(other, [&](Filter& ours, const Filter& theirs) { ours.unite(theirs, options); });
}

void intersect(SharedFilter& self, const SharedFilter& other, nb::handle threads) {
  const Options options = options_of(threads);
  self.write_with(other,
                  [&](Filter& ours, const Filter& theirs) { ours.intersect(theirs, options); });
}

SharedFilter copy(const SharedFilter& self) {
  return SharedFilter(self.read(self.every_line(), [](const Filter& filter) { return filter; }));
}

void bind_set_operations(Class& type) {
  using Self = const SharedFilter&;
  type.def("unite", unite, "other"_a, nb::kw_only(), "threads"_a = nb::none(),
           "allow_overfill"_a = false,
           "Adds the keys of a filter of the same shape, as `|=` does.");
  type.def("intersect", intersect, "other"_a, nb::kw_only(), "threads"_a = nb::none(),
           "Keeps the bits that a filter of the same shape has too, as `&=` does.");
  type.def(
      "__or__", [](Self a, Self b) { return SharedFilter(a.read_with(b, std::bit_or())); },
      nb::is_operator());
  type.def(
      "__and__", [](Self a, Self b) { return SharedFilter(a.read_with(b, std::bit_and())); },
      nb::is_operator());
  type.def(
      "__ior__",
      [](SharedFilter& a, Self b) { return unite(a, b, nb::none(), false), nb::find(a); },
      nb::is_operator());
  type.def(
      "__iand__", [](SharedFilter& a, Self b) { return intersect(a, b, nb::none()), nb::find(a); },
      nb::is_operator());
  type.def(
      "__eq__", [](Self a, Self b) { return a.read_with(b, std::equal_to()); }, nb::is_operator());
  type.attr("__hash__") = nb::none();
  type.def(
      "clear", [](SharedFilter& self) { self.write(self.every_line(), &Filter::clear); },
      "Removes all keys, and forgets their kind.");
  type.def("copy", copy, "An independent filter with the same keys. It is always writable.");
  type.def("__copy__", copy);
  type.def("__deepcopy__", [](Self self, nb::handle /*memo*/) { return copy(self); });
}

nb::object to_bytes(const SharedFilter& self) {
  const size_t size = format::saved_size(self.read_briefly().storage().ledger());
  nb::object bytes = checked(PyBytes_FromStringAndSize(nullptr, size));
  const std::span room = std::as_writable_bytes(std::span(PyBytes_AS_STRING(bytes.ptr()), size));
  self.read(self.every_line(), [&](const Filter& f) { format::write(f.storage(), room); });
  return bytes;
}

SharedFilter from_bytes(nb::handle data) {
  Py_buffer view{};
  if (PyObject_GetBuffer(data.ptr(), &view, PyBUF_SIMPLE) != 0) throw nb::python_error();
  const std::unique_ptr<Py_buffer, void (*)(Py_buffer*)> release(&view, PyBuffer_Release);
  const std::span bytes(static_cast<const std::byte*>(view.buf), view.len);
  return SharedFilter(
      without_gil({bytes.size() / sizeof(Line)}, [&] { return Filter::from_bytes(bytes); }));
}

template <Filter (*Open)(const Path&)>
SharedFilter open(const Path& path) {
  return SharedFilter(without_gil({}, [&] { return Open(path); }));
}

void bind_storage(Class& type) {
  type.def(
      "save",
      [](const SharedFilter& self, const Path& path) {
        self.read({}, [&](const Filter& filter) { filter.save(path); });
      },
      "path"_a, "Replaces the file atomically: after any failure it is whole, old or new.");
  type.def_static("load", open<Filter::load>, "path"_a,
                  "Reads a saved filter. Raises FormatError unless every byte is sound.");
  type.def_static("map", open<Filter::map>, "path"_a,
                  "As `load`, but read-only, with one copy in memory for all processes.\n\n"
                  "The file may be replaced meanwhile, as `save` does, but not overwritten.");
  type.def("to_bytes", to_bytes, "What `save` would write.");
  type.def("__bytes__", to_bytes);
  type.def_static("from_bytes", from_bytes, "data"_a, "As `load`, from a bytes-like object.");
  type.def("__reduce__", [](const SharedFilter& self) {
    const nb::object call = nb::module_::import_("operator").attr("methodcaller");
    return nb::make_tuple(call("from_bytes", to_bytes(self)),
                          nb::make_tuple(nb::type<SharedFilter>()));
  });
  type.def_prop_ro(
      "read_only",
      [](const SharedFilter& self) { return self.read_briefly().storage().read_only(); },
      "Whether the filter is mapped from a file.");
}

}  // namespace

void bind_filter(nb::module_& module) {
  static const PyType_Slot slots[] = {{Py_sq_contains, reinterpret_cast<void*>(contains_slot)},
                                      {0, nullptr}};
  Class type(
      module, "Filter", nb::type_slots(slots), nb::is_final(), nb::is_weak_referenceable(),
      "A set of keys that can be asked \"may this key be in you?\".\n\n"
      "\"No\" is always right; \"yes\" is wrong for about `fpr` of the absent keys. Keys are\n"
      "numbers, or text and bytes, but not both. Threads may share a filter freely.");
  type.attr("__module__") = "bloomline";
  type.def(
      "__init__",
      [](SharedFilter* self, nb::handle capacity, std::optional<double> fpr, nb::handle max_bytes,
         nb::handle seed) {
        new (self) SharedFilter(Filter(sizing_of(capacity, fpr, max_bytes, seed)));
      },
      "capacity"_a = nb::none(), "fpr"_a = nb::none(), nb::kw_only(), "max_bytes"_a = nb::none(),
      "seed"_a = 0,
      "An empty filter for `capacity` distinct keys at the error rate `fpr` (0.01 by default).\n\n"
      "With `max_bytes`, whichever of the two is left out is made as good as that memory allows.");
  type.def_static(
      "like",
      [](const SharedFilter& other) { return SharedFilter(Filter::like(other.parameters())); },
      "other"_a, "An empty filter with the shape of another, so that the two can be combined.");
  bind_keys(type);
  bind_set_operations(type);
  bind_storage(type);
  bind_description(type);
  bind_estimates(type);
}

}  // namespace bloomline::python
