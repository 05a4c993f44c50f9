// The exact answers: the class bloomline.Set, and the functions `isin` and `duplicated`.

#include <nanobind/nanobind.h>

#include <algorithm>
#include <initializer_list>
#include <span>

#include "bindings/python/answers.h"
#include "bindings/python/bindings.h"
#include "bindings/python/input.h"
#include "bindings/python/key_methods.h"
#include "bindings/python/key_options.h"
#include "bindings/python/storage_methods.h"
#include "bloomline/isin.h"
#include "bloomline/set.h"

namespace bloomline::python {
namespace {

using namespace nb::literals;
using SharedSet = Shared<Set>;

// Calls `step`, which takes these inputs whole. The error for a malformed key has only its row
// in some chunk, so the chunks are then checked one by one, for its position in its input.
template <class Step>
void locate_among(std::initializer_list<const HeldKeys*> inputs, KeyType type, const Step& step) {
  try {
    step();
  } catch (const MalformedKeyError&) {
    if (std::ranges::none_of(type.columns(), &ColumnType::parses_text)) throw;
    for (const HeldKeys* input : inputs) {
      size_t first = 0;
      for (const Keys& keys : input->keys()) {
        type = locate(first, [&] { return Batch(keys, type, Batch::Use::kQuery).type(); });
        first += keys.size();
      }
    }
    throw;
  }
}

// Gives an input in memory to `add` all at once, so that any failure leaves the set as it was, and
// a stream batch by batch.
template <class Add>
void read_for_add(const SharedSet& self, const Input& input, const Add& add) {
  const Target target{self.key_type()};  // The set checks the keys itself.
  if (!input.is_in_memory()) return input.read(target, add);
  const HeldKeys held = input.read_all(target);
  locate_among({&held}, target.type, [&] { add(held.keys()); });
}

void add_all(SharedSet& self, const Input& input, const Options& options) {
  read_for_add(self, input, [&](const Chunks& keys) {
    self.write({keys.size()}, [&](Set& set) { set.add(keys, options); });
  });
}

void add_to_set(SharedSet& self, nb::handle keys, nb::handle threads) {
  const Options options = options_of(threads);
  if (!add_plain_key(self, keys.ptr(), options)) add_all(self, Input(keys), options);
}

nb::object add_new_to_set(SharedSet& self, nb::handle keys, nb::handle threads) {
  const Options options = options_of(threads);
  const Input input(keys);
  Answers<uint8_t> answers;
  read_for_add(self, input, [&](const Chunks& batch) {
    const std::span flags = answers.append(batch.size());
    self.write({batch.size()}, [&](Set& set) { set.add_new(batch, flags, options); });
  });
  return answers.finish_like(input);
}

nb::object isin_set(const Input& queries, const SharedSet& keys, bool invert,
                    const Options& options) {
  Answers<uint8_t> answers;
  read_for(keys, queries, Batch::Use::kQuery, options, [&](const Keys& batch) {
    const std::span flags = answers.append(batch.size());
    keys.read({batch.size()}, [&](const Set& set) {
      set.contains(batch, flags, options);
      if (invert) std::ranges::for_each(flags, [](uint8_t& flag) { flag ^= 1; });
    });
  });
  return answers.finish_like(queries);
}

nb::object is_in(nb::handle query_argument, nb::handle key_argument, nb::handle invert_argument,
                 bool ignore_case, bool trim, nb::handle key_type, nb::handle threads) {
  const bool invert(nb::bool_{invert_argument});  // Any truth value, as `numpy.isin` takes.
  const Options options = options_of(threads);
  const KeyOptions key_options = key_options_of(ignore_case, trim, key_type);
  const Input queries(query_argument);
  if (nb::isinstance<SharedSet>(key_argument)) {
    if (KeyType(key_options) != KeyType()) {
      throw nb::type_error("a Set has its own ignore_case, trim and key_type; give them to Set()");
    }
    return isin_set(queries, nb::cast<const SharedSet&>(key_argument), invert, options);
  }
  const Input keys(key_argument);
  if (!queries.is_in_memory() || !keys.is_in_memory()) {  // A stream may be larger than memory.
    SharedSet set{Set(key_options)};
    add_all(set, keys, options);
    return isin_set(queries, set, invert, options);
  }
  const HeldKeys held = keys.read_all();
  const HeldKeys asked = queries.read_all();
  const size_t count = Chunks(asked.keys()).size();
  Answers<uint8_t> answers;
  const std::span flags = answers.append(count);
  locate_among({&held, &asked}, KeyType(key_options), [&] {
    const ReleaseGil released({count + Chunks(held.keys()).size()});
    isin(asked.keys(), held.keys(), flags, {invert, key_options}, options);
  });
  return answers.finish_like(queries);
}

// Flags the keys that `seen` has, or that come twice, and adds the others.
void flag_repeats(Set& seen, const Keys& keys, std::span<uint8_t> flags, const Options& options) {
  seen.add_new(keys, flags, options);
  const Batch batch(keys, seen.key_type(), Batch::Use::kQuery, options.threads);
  for (size_t first = 0; first < flags.size(); first += 64) {
    const size_t count = std::min<size_t>(64, flags.size() - first);
    const uint64_t valid = batch.keys().valid_bits(first, count);
    for (size_t i = 0; i < count; ++i) flags[first + i] = ~flags[first + i] & valid >> i & 1;
  }
}

nb::object duplicated_in_stream(const Input& input, const KeyOptions& key_options,
                                const Options& options) {
  Set seen(key_options);
  Answers<uint8_t> answers;
  size_t undecided_keys = 0;  // Those at the start that are NaN or null.
  input.read({}, [&](const Keys& keys) {
    const std::span flags = answers.append(keys.size());
    without_gil({keys.size()}, [&] { flag_repeats(seen, keys, flags, options); });
    if (has_only_nans(seen.key_type())) undecided_keys += keys.size();
  });
  nb::object repeats = answers.finish();
  if (std::ranges::count(seen.key_type().columns(), Family::kNumbers, &ColumnType::family) == 0) {
    repeats[nb::slice(undecided_keys)] = false;  // The NaNs turned out to stand for nulls.
  }
  return repeats;
}

nb::object find_duplicated(nb::handle keys, bool ignore_case, bool trim, nb::handle key_type,
                           nb::handle threads) {
  const Options options = options_of(threads);
  const KeyOptions key_options = key_options_of(ignore_case, trim, key_type);
  const Input input(keys);
  if (!input.is_in_memory()) return duplicated_in_stream(input, key_options, options);
  const HeldKeys held = input.read_all();
  Answers<uint8_t> answers;
  const std::span flags = answers.append(Chunks(held.keys()).size());
  locate_among({&held}, KeyType(key_options), [&] {
    const ReleaseGil released({flags.size()});
    duplicated(held.keys(), flags, key_options, options);
  });
  return answers.finish_like(input);
}

void bind_set(nb::module_& module) {
  using Self = const SharedSet&;
  const auto keys = "keys"_a.none();
  const auto threads = "threads"_a = nb::none();
  nb::class_<SharedSet> type = define_class<Set>(
      module, "Set",
      "An exact set of keys, which grows as it needs to.\n\n"
      "It is used as a Filter is, but \"yes\" is always right too. Threads may share it freely.");
  type.def(
      "__init__",
      [](SharedSet* self, nb::handle first_keys, bool ignore_case, bool trim, nb::handle key_type,
         nb::handle thread_limit) {
        SharedSet set{Set(key_options_of(ignore_case, trim, key_type))};
        add_to_set(set, first_keys, thread_limit);
        new (self) SharedSet(std::move(set));
      },
      "keys"_a = nb::none(), nb::kw_only(), "ignore_case"_a = false, "trim"_a = false,
      "key_type"_a = nb::none(), threads,
      "A set of the keys. `ignore_case`, `trim` and `key_type` apply to every later call.");
  type.def("add", add_to_set, keys, nb::kw_only(), threads,
           "Adds an array, a column, a table, a stream or an iterable of keys, or one key.");
  type.def("add_new", add_new_to_set, keys, nb::kw_only(), threads,
           "As `add`, and returns a mask of the keys that were absent at their turn.\n\n"
           "A null is never added or flagged.");
  type.def("contains", contains<Set>, keys, nb::kw_only(), threads,
           "A mask, in the shape of `keys`, of those that are present; for one key, a bool.");
  type.def("count", count<Set>, keys, nb::kw_only(), threads,
           "The number of keys that are present.");
  type.def("indices", indices<Set>, keys, nb::kw_only(), threads,
           "The positions of the keys that are present, ascending, as in `numpy.flatnonzero`.");
  type.def("__len__", [](Self self) { return self.read_briefly().size(); });
  type.def_prop_ro(
      "nbytes", [](Self self) { return self.read_briefly().size_bytes(); },
      "The memory that the keys and their tables take.");
  bind_copies(type);
  bind_files(type);
  bind_key_type(type);
  bind_repr(type, "nbytes={0.nbytes}");
}

}  // namespace

void bind_exact(nb::module_& module) {
  bind_set(module);
  module.def("isin", is_in, "queries"_a.none(), "keys"_a.none(), nb::kw_only(), "invert"_a = false,
             "ignore_case"_a = false, "trim"_a = false, "key_type"_a = nb::none(),
             "threads"_a = nb::none(),
             "An exact mask, in the shape of `queries`, of those that are among `keys`.\n\n"
             "A null is never among them, so `invert=True` flags it. `keys` may be a Set.");
  module.def("duplicated", find_duplicated, "keys"_a.none(), nb::kw_only(), "ignore_case"_a = false,
             "trim"_a = false, "key_type"_a = nb::none(), "threads"_a = nb::none(),
             "An exact mask, in the shape of `keys`, of those that equal an earlier one.\n\n"
             "A null is never a repeat.");
}

}  // namespace bloomline::python
