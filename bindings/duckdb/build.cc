// The aggregates bloomline_build(key...) and bloomline_build_with(options, key...).
#include <algorithm>
#include <atomic>
#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "bindings/duckdb/chunk_keys.h"
#include "bindings/duckdb/collation.h"
#include "bindings/duckdb/functions.h"
#include "bindings/duckdb/group.h"
#include "bindings/duckdb/lone_state.h"
#include "bloomline/batch.h"
#include "bloomline/errors.h"
#include "bloomline/format.h"
#include "bloomline/message.h"

namespace bloomline::duckdb {
namespace {

// An aggregate needs an overload for each number of arguments. A STRUCT can hold more columns.
constexpr size_t kMostKeyArguments = 8;

// The check for collations takes about 1 ms, so it should run once for each aggregate call in a
// query. But DuckDB does not say which call a state belongs to, and a window starts new states for
// every 16 rows. So `update` only notes the types, and `finish` checks them. All states in one
// callback belong to one call, so if one of them has passed, the others need no check.
struct CollationCheck {
  CollationCheck(duckdb_data_chunk chunk, size_t first_key) : types(chunk, first_key) {}

  TextTypes types;
  std::atomic<bool> has_passed = false;
};
using SharedCheck = std::shared_ptr<CollationCheck>;

// What DuckDB keeps for a group. DuckDB moves a state with memcpy, which is safe for these members.
struct State {
  std::unique_ptr<Group> group;  // It is null until the first row.
  SharedCheck check;             // It is set along with `group`.
  std::exception_ptr error;
  bool has_checked_labels = false;

  static State& at(duckdb_aggregate_state handle) { return *reinterpret_cast<State*>(handle); }

  // Keeps an error for `finish` to raise. If a thread fails while DuckDB 1.5 prepares a moving
  // window, the other threads wait for it for ever.
  void fail(const std::exception_ptr& reason) {
    if (!error) error = reason;
    group.reset();
  }

  Group& group_with(const Settings& settings, const SharedCheck& check_of_call) {
    if (group == nullptr) {
      group = std::make_unique<Group>(settings);
      check = check_of_call;
    } else if (group->settings() != settings) {
      throw ArgumentError(
          "the options of bloomline_build_with differ between the rows of one group; make them "
          "constant, or add the columns that they come from to the GROUP BY");
    }
    return *group;
  }
};

// Hashes the whole chunk at once, and adds each hash to its group if the group has exactly the
// chunk's key type. Most groups do after their first rows. Returns the other rows, whose keys must
// be checked against their own group's type.
OwnedRows<Group> add_by_hash(const Keys& keys, std::span<Group* const> groups) {
  const Settings& settings = groups[0]->settings();
  std::optional<Batch> batch;
  std::vector<uint64_t> hashes(keys.size());
  try {
    batch.emplace(keys, KeyType(settings.key_options()), Batch::Use::kAdd);
    BatchHasher(*batch, settings.seed).hash(0, hashes);
  } catch (const Error&) {
    // The keys may be valid within each group, as when two groups' hex keys differ in length.
    batch.reset();
  }
  OwnedRows<Group> rest;
  for (uint32_t row = 0; row < keys.size(); ++row) {
    Group& group = *groups[row];
    if (keys.valid_bits(row, 1) == 0) continue;
    if (batch && group.key_type() == batch->type() && group.settings().seed == settings.seed) {
      group.add_hash(hashes[row]);
    } else {
      rest.emplace_back(&group, row);
    }
  }
  return rest;
}

void add_rows(std::span<const duckdb_aggregate_state> states, const SettingsColumn& settings,
              const ChunkKeys& keys, const SharedCheck& check) {
  const Settings first = settings.at(0);
  const bool is_constant = settings.is_constant();
  if (is_constant && std::ranges::equal(states.first(states.size() - 1), states.subspan(1))) {
    return State::at(states[0]).group_with(first, check).add(keys.all());
  }
  std::vector<Group*> groups(states.size());
  for (size_t row = 0; row < states.size(); ++row) {
    State& state = State::at(states[row]);
    groups[row] =
        is_constant ? &state.group_with(first, check) : &state.group_with(settings.at(row), check);
  }
  keys.for_each_owner(add_by_hash(keys.all(), groups),
                      [](Group& group, const Keys& picked, auto /*rows*/) { group.add(picked); });
}

SharedCheck check_for(std::span<const duckdb_aggregate_state> states, duckdb_data_chunk chunk,
                      size_t first_key) {
  for (duckdb_aggregate_state handle : states) {
    if (const SharedCheck& check = State::at(handle).check) return check;
  }
  return std::make_shared<CollationCheck>(chunk, first_key);
}

// Throws the error that any of the states has kept, or the one for text with a collation.
void throw_pending_errors(std::span<const duckdb_aggregate_state> states) {
  std::vector<CollationCheck*> waiting;
  bool has_passed = false;
  for (duckdb_aggregate_state handle : states) {
    const State& state = State::at(handle);
    if (state.error) std::rethrow_exception(state.error);
    if (!state.check) continue;
    if (state.check->has_passed) {
      has_passed = true;
    } else {
      waiting.push_back(state.check.get());
    }
  }
  // DuckDB gives an aggregate no way to read default_collation.
  if (!has_passed && !waiting.empty()) waiting[0]->types.refuse_collations("");
  for (CollationCheck* check : waiting) check->has_passed = true;
}

// The result for a group without rows. DuckDB passes the options only with a row, so this filter
// cannot have them, and a key that is added to it later could be missed for want of `ignore_case`.
// So it asks for an error rate that one key exceeds, which makes every add an `OverfillError`.
template <bool kHasOptions>
Filter filter_of_no_rows() {
  constexpr double kFprWithoutKeys = 1e-100;
  static const Parameters kSmallest = choose_parameters({.capacity = 0});
  Parameters parameters = kSmallest;
  if (kHasOptions) parameters.fpr = kFprWithoutKeys;
  return Filter::like(parameters, KeyType());
}

// The callbacks, in the order of a state's life.

idx_t state_size(duckdb_function_info /*info*/) { return sizeof(State); }

void initialise(duckdb_function_info /*info*/, duckdb_aggregate_state state) { new (state) State; }

template <bool kHasOptions>
void update(duckdb_function_info info, duckdb_data_chunk chunk, duckdb_aggregate_state* handles) {
  constexpr size_t kFirstKey = kHasOptions ? 1 : 0;
  const void* return_address = __builtin_return_address(0);
  guarded(info, duckdb_aggregate_function_set_error, [&] {
    std::span states(handles, duckdb_data_chunk_get_size(chunk));
    if (states.empty()) return;
    std::vector<duckdb_aggregate_state> copies;
    if (states.size() > 1 && has_one_state_for_all_rows(return_address)) {
      copies.assign(states.size(), handles[0]);
      states = copies;
    }
    try {
      State& first = State::at(states[0]);
      if (first.error) std::rethrow_exception(first.error);  // The query will fail, so do no more.
      add_rows(states, kHasOptions ? SettingsColumn(Vector::argument(chunk, 0)) : SettingsColumn(),
               ChunkKeys(chunk, kFirstKey, first.has_checked_labels),
               check_for(states, chunk, kFirstKey));
    } catch (...) {
      // The chunk was added only in part, so fail every group that has a row in it.
      for (duckdb_aggregate_state state : states) State::at(state).fail(std::current_exception());
    }
  });
}

void merge(duckdb_function_info /*info*/, duckdb_aggregate_state* sources,
           duckdb_aggregate_state* targets, idx_t count) noexcept {
  for (size_t i = 0; i < count; ++i) {
    const State& source = State::at(sources[i]);
    State& target = State::at(targets[i]);
    if (source.error) target.fail(source.error);
    if (target.error || !source.group) continue;
    try {
      target.group_with(source.group->settings(), source.check).merge(*source.group);
    } catch (...) {
      target.fail(std::current_exception());
    }
  }
}

template <bool kHasOptions>
void finish(duckdb_function_info info, duckdb_aggregate_state* states, duckdb_vector result,
            idx_t count, idx_t first_row) {
  guarded(info, duckdb_aggregate_function_set_error, [&] {
    throw_pending_errors({states, count});
    for (size_t i = 0; i < count; ++i) {
      const Group* group = State::at(states[i]).group.get();
      const Filter filter = group != nullptr ? group->build() : filter_of_no_rows<kHasOptions>();
      const size_t size = format::saved_size(filter.storage().ledger());
      const Memory bytes(size);
      format::write(filter.storage(), bytes.as<std::byte>());
      duckdb_vector_assign_string_element_len(result, first_row + i, bytes.as<char>().data(), size);
    }
  });
}

void destroy_states(duckdb_aggregate_state* states, idx_t count) noexcept {
  for (duckdb_aggregate_state handle : std::span(states, count)) State::at(handle) = State();
}

template <bool kHasOptions>
void register_aggregate(duckdb_connection connection, const char* name) {
  const auto set =
      own(duckdb_create_aggregate_function_set(name), duckdb_destroy_aggregate_function_set);
  const Type any = make_type(DUCKDB_TYPE_ANY);
  for (size_t key_count = 1; key_count <= kMostKeyArguments; ++key_count) {
    const auto owned = own(duckdb_create_aggregate_function(), duckdb_destroy_aggregate_function);
    duckdb_aggregate_function function = owned.get();
    duckdb_aggregate_function_set_name(function, name);
    for (size_t i = kHasOptions ? 0 : 1; i <= key_count; ++i) {
      duckdb_aggregate_function_add_parameter(function, any.get());
    }
    duckdb_aggregate_function_set_return_type(function, make_type(DUCKDB_TYPE_BLOB).get());
    duckdb_aggregate_function_set_special_handling(function);  // A null part is part of a key.
    duckdb_aggregate_function_set_functions(function, state_size, initialise, update<kHasOptions>,
                                            merge, finish<kHasOptions>);
    duckdb_aggregate_function_set_destructor(function, destroy_states);
    duckdb_add_aggregate_function_to_set(set.get(), function);
  }
  if (duckdb_register_aggregate_function_set(connection, set.get()) == DuckDBError) {
    throw Error(message("DuckDB refused to register ", name));
  }
}

}  // namespace

void register_builds(duckdb_connection connection) {
  find_lone_state_callers();
  register_aggregate<false>(connection, "bloomline_build");
  register_aggregate<true>(connection, "bloomline_build_with");
}

}  // namespace bloomline::duckdb
