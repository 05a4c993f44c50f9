// The class bloomline.Filter.

#include <nanobind/nanobind.h>

#include <chrono>
#include <functional>
#include <optional>
#include <span>
#include <utility>
#include <variant>

#include "bindings/python/bindings.h"
#include "bindings/python/input.h"
#include "bindings/python/key_methods.h"
#include "bindings/python/key_options.h"
#include "bindings/python/storage_methods.h"
#include "bloomline/builder.h"

namespace bloomline::python {
namespace {

using namespace nb::literals;
using Class = nb::class_<SharedFilter>;

// The same keys, marked as free of NaT. For keys that were counted and had no null, this saves the
// add from looking again.
Keys without_nat(const Keys& keys) {
  const auto* ticks = std::get_if<Ticks<int64_t>>(&keys.data());
  if (ticks == nullptr) return keys;
  return Keys::times(keys.declaration().family, std::span(ticks->counts, keys.size()),
                     std::chrono::nanoseconds(ticks->nanoseconds));
}

SharedFilter from_keys(nb::handle keys, double fpr, nb::handle seed_argument, bool ignore_case,
                       bool trim, nb::handle key_type, nb::handle threads) {
  const Options options = options_of(threads);
  const uint64_t seed = whole_number(seed_argument, "seed");
  const KeyOptions key_options = key_options_of(ignore_case, trim, key_type);
  Builder builder(fpr, seed, key_options);
  const Target target{builder.key_type(), Batch::Use::kAdd, seed, options.threads};
  const auto add_to = [&](auto& holder) {
    return [&](const Keys& batch) {
      without_gil({batch.size()}, [&] { holder.add(batch, options); });
    };
  };
  const Input input(keys);
  if (!input.is_in_memory()) {
    input.read(target, add_to(builder));
    return SharedFilter(without_gil({builder.size()}, [&] { return builder.build(options); }));
  }
  const HeldKeys held = input.read_all(target);
  uint64_t count = 0;
  for (const Keys& batch : held.keys()) {
    count +=
        without_gil({batch.has_validity() ? batch.size() : 0}, [&] { return batch.valid_count(); });
  }
  Filter filter({.capacity = count, .fpr = fpr, .seed = seed}, key_options);
  const bool has_nulls = count < Chunks(held.keys()).size();
  held.pass_on(target, [&, add = add_to(filter)](const Keys& batch) {
    add(has_nulls ? batch : without_nat(batch));
  });
  return SharedFilter(std::move(filter));
}

SharedFilter like(const SharedFilter& other, std::optional<bool> ignore_case,
                  std::optional<bool> trim, nb::handle key_type) {
  const KeyType theirs = other.key_type();
  const KeyOptions key_options = key_options_of(
      ignore_case.value_or(theirs.text().ignore_case), trim.value_or(theirs.text().trim),
      key_type.is_none() ? key_type_argument(theirs) : nb::borrow(key_type));
  return SharedFilter(Filter::like(other.parameters(), KeyType(key_options)));
}

void bind_constructors(Class& type) {
  type.def(
      "__init__",
      [](SharedFilter* self, nb::handle capacity, std::optional<double> fpr, nb::handle max_bytes,
         nb::handle seed, bool ignore_case, bool trim, nb::handle key_type) {
        new (self) SharedFilter(Filter(sizing_of(capacity, fpr, max_bytes, seed),
                                       key_options_of(ignore_case, trim, key_type)));
      },
      "capacity"_a = nb::none(), "fpr"_a = nb::none(), nb::kw_only(), "max_bytes"_a = nb::none(),
      "seed"_a = 0, "ignore_case"_a = false, "trim"_a = false, "key_type"_a = nb::none(),
      "An empty filter for `capacity` distinct keys at the error rate `fpr` (0.01 by default).\n\n"
      "With `max_bytes`, whichever of the two is left out is made as good as that memory allows.\n"
      "`ignore_case`, `trim` and `key_type` ('uuid', 'hex', or one of those or None for each\n"
      "column) apply to every later call.");
  type.def_static("from_keys", from_keys, "keys"_a.none(), "fpr"_a = kDefaultFpr, nb::kw_only(),
                  "seed"_a = 0, "ignore_case"_a = false, "trim"_a = false,
                  "key_type"_a = nb::none(), "threads"_a = nb::none(),
                  "A filter that holds the keys, with their number as its capacity.\n\n"
                  "Streams and Python objects take 8 bytes a key until all are counted.");
  type.def_static("like", like, "other"_a, nb::kw_only(), "ignore_case"_a = nb::none(),
                  "trim"_a = nb::none(), "key_type"_a = nb::none(),
                  "An empty filter with the shape and options of another, so that the two can be\n"
                  "combined. An option that is given replaces the other's.");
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
}

}  // namespace

void bind_filter(nb::module_& module) {
  Class type = define_class<Filter>(
      module, "Filter",
      "A set of keys that can be asked \"may this key be in you?\".\n\n"
      "\"No\" is always right; \"yes\" is wrong for about `fpr` of the absent keys. All keys are\n"
      "of one type, which the first ones decide. Threads may share a filter freely.");
  bind_constructors(type);
  bind_filter_keys(type);
  bind_set_operations(type);
  bind_copies(type);
  bind_files(type);
  bind_mapping(type);
  bind_description(type);
  bind_estimates(type);
}

}  // namespace bloomline::python
