// The class bloomline.GrowingFilter.

#include <nanobind/nanobind.h>

#include "bindings/python/bindings.h"
#include "bindings/python/key_methods.h"
#include "bindings/python/key_options.h"
#include "bindings/python/storage_methods.h"
#include "bloomline/growing_filter.h"

namespace bloomline::python {
namespace {

using namespace nb::literals;
using SharedGrowingFilter = Shared<GrowingFilter>;
using Class = nb::class_<SharedGrowingFilter>;

void bind_growth(Class& type) {
  using Self = const SharedGrowingFilter&;
  type.def_prop_ro(
      "fpr", [](Self self) { return self.read_under_gil().fpr(); },
      "The most that the error rate ever comes to.");
  type.def_prop_ro(
      "seed", [](Self self) { return self.seed(); }, "The seed of the hash.");
  type.def_prop_ro(
      "max_bytes", [](Self self) { return self.read_under_gil().growth().max_bytes; },
      "The most that `nbytes` may come to, or None.");
  type.def_prop_ro(
      "nbytes", [](Self self) { return self.read_under_gil().size_bytes(); },
      "The size of the filter's bits so far.");
  bind_repr(type, "fpr={0.fpr:.3g} seed={0.seed} nbytes={0.nbytes}");
}

template <class Left, class Right>
void refuse_to_combine(const Left& /*left*/, const Right& /*right*/) {
  throw nb::type_error(
      "growing filters cannot be combined, since their bits depend on the order of the keys. Add "
      "the keys to one of them, or use Filter and Filter.like");
}

// Without these, Python would only say that there is no such method or operator.
void refuse_merging(Class& type) {
  for (const char* name : {"unite", "intersect", "__or__", "__ror__", "__and__", "__rand__"}) {
    type.def(name, refuse_to_combine<SharedGrowingFilter, nb::handle>, "other"_a,
             "Raises TypeError: growing filters cannot be combined.");
  }
  auto fixed = nb::borrow<nb::class_<SharedFilter>>(nb::type<SharedFilter>());
  for (const char* name : {"unite", "intersect"}) {
    fixed.def(name, refuse_to_combine<SharedFilter, SharedGrowingFilter>, "other"_a);
  }
}

}  // namespace

void bind_growing_filter(nb::module_& module) {
  Class type = define_class<GrowingFilter>(
      module, "GrowingFilter",
      "A filter that needs no capacity. It is used as a Filter is, but cannot be combined.\n\n"
      "\"No\" is always right; \"yes\" is wrong for at most `fpr` of the absent keys, at any "
      "size.");
  type.def(
      "__init__",
      [](SharedGrowingFilter* self, double fpr, nb::handle max_bytes, nb::handle seed,
         bool ignore_case, bool trim, nb::handle key_type) {
        const Growth growth{fpr, optional_number(max_bytes, "max_bytes"),
                            whole_number(seed, "seed")};
        new (self)
            SharedGrowingFilter(GrowingFilter(growth, key_options_of(ignore_case, trim, key_type)));
      },
      "fpr"_a = kDefaultFpr, nb::kw_only(), "max_bytes"_a = nb::none(), "seed"_a = 0,
      "ignore_case"_a = false, "trim"_a = false, "key_type"_a = nb::none(),
      "An empty filter. It is overfilled only when its keys no longer fit within `max_bytes`.");
  bind_filter_keys(type);
  bind_copies(type);
  bind_files(type);
  bind_mapping(type);
  bind_growth(type);
  bind_key_type(type);
  bind_estimates(type);
  refuse_merging(type);
}

}  // namespace bloomline::python
