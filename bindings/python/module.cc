// The extension module bloomline._core.

#include <nanobind/nanobind.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "bindings/python/bindings.h"
#include "bindings/python/errors.h"
#include "bindings/python/lock.h"
#include "bindings/python/object_values.h"
#include "bloomline/machine.h"

#define BLOOMLINE_DEFINE_NUMPY_API
#include "bindings/python/numpy_api.h"

namespace bloomline::python {
namespace {

void bind_machine(nb::module_& module) {
  module.def("available_threads", available_threads,
             "The number of cores that this process may use, given its affinity and quota.");
  module.def("simd_targets", simd_targets,
             "The SIMD targets that this processor can run, best first. All give the same bits.");
  module.def("simd_target", simd_target, "The SIMD target in use.");
  module.def("set_simd_target", set_simd_target, nb::arg("name"),
             "Switches the whole process to one of `simd_targets()`.");
  module.def("release_scratch_memory", release_scratch_memory, nb::call_guard<ReleaseGil>(),
             "Frees the memory that the last large batch worked in, which is kept for the next.");
}

void define(nb::module_& module) {
  if (PyArray_ImportNumPyAPI() < 0) throw nb::python_error();
  // A filter that a daemon thread holds at exit is no leak, and users should not be told so.
  nb::set_leak_warnings(false);
  register_errors();
  import_value_types();
  track_main_thread_and_forks();
  module.attr("__version__") = version();
  module.attr("HALF_REFUSAL") = kHalfFloatRefusal;
  bind_machine(module);
  bind_filter(module);
  bind_growing_filter(module);
  bind_exact(module);
#ifdef BLOOMLINE_WITH_CUDA
  bind_device_filter(module);
#endif
}

}  // namespace
}  // namespace bloomline::python

NB_MODULE(_core, module) { bloomline::python::define(module); }
