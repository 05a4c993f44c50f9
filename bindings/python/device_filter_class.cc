// The base class of bloomline.cuda.DeviceFilter. Python code picks streams and allocates answers.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <cstdint>
#include <exception>
#include <optional>
#include <utility>

#include "bindings/python/batch_calls.h"
#include "bindings/python/bindings.h"
#include "bindings/python/key_options.h"
#include "bloomline/cuda.h"

namespace bloomline::python {
namespace {

using namespace nb::literals;
using cuda::DeviceFilter;
using SharedDeviceFilter = Shared<DeviceFilter>;
using Class = nb::class_<SharedDeviceFilter>;
using Tensor = nb::ndarray<nb::ro, nb::c_contig>;

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const cuda::DeviceError& error) {
    set_own_error("DeviceError", error);
  }
}

// Python libraries hold a `cudaStream_t` as an integer.
cuda::Stream stream_of(uintptr_t handle) {
  return reinterpret_cast<cuda::Stream>(handle);  // NOLINT(performance-no-int-to-ptr)
}

template <class T, class... Others>
cuda::DeviceKeys keys_of_first_matching_type(const Tensor& tensor) {
  if (tensor.dtype() == nb::dtype<T>()) {
    return cuda::DeviceSpan<const T>(static_cast<const T*>(tensor.data()), tensor.size());
  }
  if constexpr (sizeof...(Others) > 0) return keys_of_first_matching_type<Others...>(tensor);
  throw nb::type_error("device keys must be integers or real floats; cast them");
}

cuda::DeviceKeys keys_of(const Tensor& tensor, const SharedDeviceFilter& self) {
  const int device = self.read_under_gil().device();
  const bool is_managed = tensor.device_type() == nb::device::cuda_managed::value;
  if (!is_managed &&
      (tensor.device_type() != nb::device::cuda::value || tensor.device_id() != device)) {
    throw ArgumentError(message("the filter is on CUDA device ", device,
                                ", but the keys are not; move them there"));
  }
  return keys_of_first_matching_type<int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t,
                                     uint64_t, float, double>(tensor);
}

// These calls keep two promises of `Filter`:
// - An error is raised by the call that caused it. So each call ends in `check`, which waits for
//   the device if a kernel may have found an error.
// - Refused keys change nothing. An add cannot be undone, so keys that may be refused are first
//   given to `count`, which waits and throws.

void add_device(SharedDeviceFilter& self, const Tensor& tensor, uintptr_t stream,
                bool allow_overfill) {
  const cuda::DeviceKeys keys = keys_of(tensor, self);
  self.write({}, [&](DeviceFilter& filter) {
    if (filter.may_refuse_later(keys)) static_cast<void>(filter.count(keys, stream_of(stream)));
    filter.add(keys, stream_of(stream), {.allow_overfill = allow_overfill});
    filter.check();
  });
}

void contains_device(const SharedDeviceFilter& self, const Tensor& tensor,
                     const nb::ndarray<bool, nb::c_contig>& hits, uintptr_t stream) {
  const cuda::DeviceKeys keys = keys_of(tensor, self);
  self.read({}, [&](const DeviceFilter& filter) {
    filter.contains(keys, cuda::DeviceSpan<bool>(hits.data(), hits.size()), stream_of(stream));
    filter.check();
  });
}

size_t count_device(const SharedDeviceFilter& self, const Tensor& tensor, uintptr_t stream) {
  const cuda::DeviceKeys keys = keys_of(tensor, self);
  return self.read({}, [&](const DeviceFilter& f) { return f.count(keys, stream_of(stream)); });
}

template <class Merge>
void merge(SharedDeviceFilter& self, const SharedDeviceFilter& other, const Merge& merge_into) {
  self.write_with(other, [&](DeviceFilter& ours, const DeviceFilter& theirs) {
    combine(ours.key_type(), theirs.key_type());
    merge_into(ours, theirs);
    ours.check();
  });
}

void bind_keys(Class& type) {
  const auto host_keys = "keys"_a.none();
  const auto threads = "threads"_a.none();
  type.def(
      "_add_host",
      [](SharedDeviceFilter& self, nb::handle keys, nb::handle thread_limit, bool allow_overfill) {
        add_batches(self, keys, options_of(thread_limit, allow_overfill));
      },
      host_keys, threads, "allow_overfill"_a);
  type.def(
      "_contains_host",
      [](const SharedDeviceFilter& self, nb::handle keys, nb::handle thread_limit) {
        return contains_batches(self, keys, options_of(thread_limit));
      },
      host_keys, threads);
  type.def("__contains__", contains_one<DeviceFilter>, "key"_a.none());
  type.def("_count_host", count<DeviceFilter>, host_keys, threads);
  type.def("_indices_host", indices<DeviceFilter>, host_keys, threads);

  const auto device_keys = "keys"_a.noconvert();
  type.def("_add_device", add_device, device_keys, "stream"_a, "allow_overfill"_a);
  type.def("_contains_device", contains_device, device_keys, "hits"_a.noconvert(), "stream"_a);
  type.def("_count_device", count_device, device_keys, "stream"_a);
}

void bind_whole_filter(Class& type) {
  using Self = SharedDeviceFilter&;
  type.def(
      "unite",
      [](Self self, Self other, bool allow_overfill) {
        merge(self, other, [&](DeviceFilter& ours, const DeviceFilter& theirs) {
          ours.unite(theirs, nullptr, {.allow_overfill = allow_overfill});
        });
      },
      "other"_a, nb::kw_only(), "allow_overfill"_a = false,
      "Adds the keys of a filter of the same shape, on the same device.");
  type.def(
      "intersect",
      [](Self self, Self other) {
        merge(self, other, [](auto& ours, const auto& theirs) { ours.intersect(theirs); });
      },
      "other"_a, "Keeps the bits that a filter of the same shape, on the same device, has too.");
  type.def(
      "clear", [](Self self) { self.write({}, [](DeviceFilter& filter) { filter.clear(); }); },
      "Removes all keys, and forgets their type. The options for keys stay.");
  type.def(
      "synchronize", [](Self self) { self.read({}, &DeviceFilter::synchronize); },
      "Waits for all calls so far, on whichever stream.");
  type.def(
      "to_filter", [](Self self) { return SharedFilter(self.read({}, &DeviceFilter::to_filter)); },
      "A copy in host memory.");
  type.def_prop_ro(
      "device", [](Self self) { return self.read_under_gil().device(); },
      "The ordinal of the CUDA device that holds the filter.");
}

DeviceFilter create(nb::handle capacity, std::optional<double> fpr, nb::handle max_bytes,
                    nb::handle seed, const KeyOptions& key_options, int device) {
  if (nb::isinstance<SharedFilter>(capacity)) {
    return nb::cast<const SharedFilter&>(capacity).read(
        {}, [&](const Filter& filter) { return DeviceFilter(filter, device); });
  }
  const Sizing sizing = sizing_of(capacity, fpr, max_bytes, seed);
  return without_gil({}, [&] { return DeviceFilter(sizing, key_options, device); });
}

}  // namespace

void bind_device_filter(nb::module_& module) {
  nb::register_exception_translator(translate);
  module.def("cuda_available",
             [](int device) { return without_gil({}, [&] { return cuda::available(device); }); });

  Class type(module, "DeviceFilter");
  type.def(
      "__init__",
      [](SharedDeviceFilter* self, nb::handle capacity, std::optional<double> fpr,
         nb::handle max_bytes, nb::handle seed, bool ignore_case, bool trim, nb::handle key_type,
         int device) {
        new (self) SharedDeviceFilter(create(capacity, fpr, max_bytes, seed,
                                             key_options_of(ignore_case, trim, key_type), device));
      },
      "capacity"_a.none(), "fpr"_a.none(), "max_bytes"_a.none(), "seed"_a, "ignore_case"_a,
      "trim"_a, "key_type"_a.none(), "device"_a,
      "A copy of a Filter, or an empty filter of this size.");
  bind_keys(type);
  bind_whole_filter(type);
  bind_description(type);
  bind_estimates(type);
}

}  // namespace bloomline::python
