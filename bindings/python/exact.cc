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
#include "bloomline/uuid_columns.h"

namespace bloomline::python {
namespace {

using namespace nb::literals;
using SharedSet = Shared<Set>;

// Calls `step`, which takes all chunks of these inputs at once. If a key is malformed, the error
// does not say in which chunk. So this then checks each chunk, to name the key's position.
template <class Step>
void with_position_in_inputs(std::initializer_list<const HeldKeys*> inputs, KeyType type,
                             const Step& step) {
  try {
    step();
  } catch (const MalformedKeyError&) {
    if (std::ranges::none_of(type.columns(), &ColumnType::parses_text)) throw;
    for (const HeldKeys* input : inputs) {
      size_t first = 0;
      for (const Keys& keys : input->keys()) {
        type = with_error_position(first,
                                   [&] { return Batch(keys, type, Batch::Use::kQuery).type(); });
        first += keys.size();
      }
    }
    throw;
  }
}

// Gives `use` all keys of an input in one call.
template <class Use>
void read_whole(const Input& input, const KeyType& type, const Use& use) {
  const HeldKeys held = input.read_all({type});
  with_position_in_inputs({&held}, type, [&] { use(Chunks(held.keys())); });
}

// Calls `add(set, keys)` for each batch of a stream. An input in memory goes in one call, so that a
// failure leaves the set as it was.
template <class Add>
void add_all(SharedSet& self, const Input& input, const Add& add) {
  const auto write = [&](const Chunks& keys) {
    self.write({keys.size()}, [&](Set& set) { add(set, keys); });
  };
  if (input.is_in_memory()) return read_whole(input, self.key_type(), write);
  input.read({self.key_type()}, write);
}

void add_to_set(SharedSet& self, nb::handle keys, nb::handle threads) {
  const Options options = options_of(threads);
  if (add_plain_key(self, keys.ptr(), options)) return;
  add_all(self, Input(keys), [&](Set& set, const Chunks& batch) { set.add(batch, options); });
}

nb::object add_new_to_set(SharedSet& self, nb::handle keys, nb::handle threads) {
  const Options options = options_of(threads);
  const Input input(keys);
  Answers<uint8_t> answers;
  const auto add = [&](const Chunks& batch) {
    const std::span flags = answers.append(batch.size());
    self.write({batch.size()}, [&](Set& set) { set.add_new(batch, flags, options); });
  };
  if (input.is_in_memory()) {
    read_whole(input, self.key_type(), add);
  } else {
    input.read_for_set(self.key_type(), Batch::Use::kAdd, add);
  }
  return answers.finish_like(input);
}

// Appends the answers of `isin` for a batch.
void ask(const SharedSet& keys, const Chunks& batch, bool invert, const Options& options,
         Answers<uint8_t>& answers) {
  const std::span flags = answers.append(batch.size());
  keys.read({batch.size()}, [&](const Set& set) {
    set.contains(batch, flags, options);
    if (invert) std::ranges::for_each(flags, [](uint8_t& flag) { flag ^= 1; });
  });
}

nb::object isin_set(const Input& queries, const SharedSet& keys, bool invert,
                    const Options& options) {
  Answers<uint8_t> answers;
  queries.read_for_set(keys.key_type(), Batch::Use::kQuery,
                       [&](const Chunks& batch) { ask(keys, batch, invert, options, answers); });
  return answers.finish_like(queries);
}

bool has_strings(const Keys& keys) {
  return std::ranges::any_of(keys.columns(), [](const Keys& column) {
    return column.declaration().family == Family::kBytes && column.any_valid();
  });
}

// Reads all keys before any query, since two streams may share a connection to a database.
nb::object isin_with_streams(const Input& queries, const Input& keys,
                             const IsinOptions& isin_options, const Options& options) {
  SharedSet shared{Set(isin_options.key_options)};
  add_all(shared, keys, [&](Set& set, const Chunks& batch) {
    adopt_uuid_columns(set, batch, options);
    set.add(batch, options);
  });
  const auto adopt = [&](const Chunks& batch) {
    return shared.write({shared.read_under_gil().size()},
                        [&](Set& set) { return adopt_uuid_columns(set, batch, options); });
  };
  Answers<uint8_t> answers;
  const auto answer = [&](const Chunks& batch) {
    ask(shared, batch, isin_options.invert, options, answers);
  };
  if (queries.is_in_memory()) {
    read_whole(queries, shared.key_type(), [&](const Chunks& all) {
      adopt(all);
      answer(all);
    });
    return answers.finish_like(queries);
  }

  NanQueue queue(shared.key_type(), Batch::Use::kQuery, answer);
  // UUID-typed queries make the set read its text as UUIDs. That is too late once text queries were
  // answered as plain text, so the set then stays as it is, and refuses the UUIDs.
  bool has_answered_strings = false;
  queries.read_chunks(shared.key_type(), [&](const Chunk& chunk) {
    if (!has_answered_strings && adopt(*chunk)) {
      queue.finish();
      queue = NanQueue(shared.key_type(), Batch::Use::kQuery, answer);
    }
    has_answered_strings = has_answered_strings || has_strings(*chunk);
    queue.put(chunk);
  });
  queue.finish();
  return answers.finish();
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
    return isin_with_streams(queries, keys, {invert, key_options}, options);
  }
  const HeldKeys held = keys.read_all();
  const HeldKeys asked = queries.read_all();
  const size_t count = Chunks(asked.keys()).size();
  Answers<uint8_t> answers;
  const std::span flags = answers.append(count);
  with_position_in_inputs({&held, &asked}, KeyType(key_options), [&] {
    const ReleaseGil released({count + Chunks(held.keys()).size()});
    isin(asked.keys(), held.keys(), flags, {invert, key_options}, options);
  });
  return answers.finish_like(queries);
}

// Adds the keys to `seen`, and flags the repeats: the keys that are neither new nor null.
void flag_repeats(Set& seen, const Chunks& keys, std::span<uint8_t> flags, const Options& options) {
  seen.add_new(keys, flags, options);
  for (const Keys& chunk : keys.each()) {
    const Batch batch(chunk, seen.key_type(), Batch::Use::kQuery, options.threads);
    for (size_t first = 0; first < chunk.size(); first += 64) {
      const size_t count = std::min<size_t>(64, chunk.size() - first);
      const uint64_t valid = batch.keys().valid_bits(first, count);
      for (size_t i = 0; i < count; ++i) flags[first + i] = ~flags[first + i] & valid >> i & 1;
    }
    flags = flags.subspan(chunk.size());
  }
}

nb::object duplicated_in_stream(const Input& input, const KeyOptions& key_options,
                                const Options& options) {
  Set seen(key_options);
  Answers<uint8_t> answers;
  input.read_for_set(KeyType(key_options), Batch::Use::kAdd, [&](const Chunks& keys) {
    const std::span flags = answers.append(keys.size());
    without_gil({keys.size()}, [&] { flag_repeats(seen, keys, flags, options); });
  });
  return answers.finish();
}

nb::object find_duplicated(nb::handle keys, bool ignore_case, bool trim, nb::handle key_type,
                           nb::handle threads) {
  const Options options = options_of(threads);
  const KeyOptions key_options = key_options_of(ignore_case, trim, key_type);
  const Input input(keys, KeyType(key_options) == KeyType() ? "source_for_duplicated" : "source");
  if (!input.is_in_memory()) return duplicated_in_stream(input, key_options, options);
  const HeldKeys held = input.read_all();
  Answers<uint8_t> answers;
  const std::span flags = answers.append(Chunks(held.keys()).size());
  with_position_in_inputs({&held}, KeyType(key_options), [&] {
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
  type.def("__len__", [](Self self) { return self.read_under_gil().size(); });
  type.def_prop_ro(
      "nbytes", [](Self self) { return self.read_under_gil().size_bytes(); },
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
