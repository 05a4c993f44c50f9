#include "bloomline/isin.h"

#include <algorithm>
#include <initializer_list>
#include <optional>
#include <vector>

#include "exact/dense.h"
#include "exact/join.h"
#include "exact/narrow.h"
#include "exact/tables.h"

namespace bloomline {
namespace {

using exact::Bitmap;
using exact::Crew;
using exact::Input;

// A set learns that a column holds UUIDs from its first keys. Here all keys are at hand, so it does
// not matter on which side or in which chunk the UUID-typed ones are.
KeyType starting_type(KeyOptions options, std::initializer_list<const Chunks*> sides) {
  for (const Chunks* side : sides) {
    for (const Keys& chunk : side->each()) {
      const std::span columns = chunk.columns();
      for (size_t column = 0; column < columns.size(); ++column) {
        if (columns[column].declaration().family != Family::kUuids) continue;
        if (!columns[column].any_valid()) continue;
        if (options.key_type.empty()) options.key_type.resize(columns.size(), Family::kNone);
        if (column < options.key_type.size() && options.key_type[column] == Family::kNone) {
          options.key_type[column] = Family::kUuids;
        }
      }
    }
  }
  return KeyType(options);
}

}  // namespace

size_t isin(const Chunks& queries, const Chunks& keys, Flags hits, const IsinOptions& isin_options,
            const Options& options) {
  const Answers answers = Answers::checked(Answers::Form::kFlags, hits.bytes(), queries.size());
  return exact::with_memory_errors([&] {
    Crew crew(options);
    const KeyType type = starting_type(isin_options.key_options, {&keys, &queries});
    Input key_input(keys.each(), type, Batch::Use::kAdd, crew);
    const Input query_input(queries.each(), key_input.type(), Batch::Use::kQuery, crew);
    key_input.adopt(query_input.type(), crew);

    Bitmap found(query_input.size());
    if (query_input.size() > 0 && !exact::find_if_dense(query_input, key_input, found, crew)) {
      const exact::Narrowed sides(query_input, key_input, crew);
      if (exact::has_many_distinct(sides.keys(), crew)) {
        exact::find_by_slices(sides.queries(), sides.keys(), found, crew);
      } else {
        exact::Tables tables;
        tables.insert(sides.keys(), exact::Keeping::kBorrowed, {}, crew);
        tables.find(sides.queries(), found, crew);
      }
    }
    if (isin_options.invert) found.invert();
    return found.deliver(answers, crew);
  });
}

size_t duplicated(const Chunks& keys, Flags repeats, const KeyOptions& key_options,
                  const Options& options) {
  const Answers answers = Answers::checked(Answers::Form::kFlags, repeats.bytes(), keys.size());
  return exact::with_memory_errors([&] {
    Crew crew(options);
    const Input input(keys.each(), starting_type(key_options, {&keys}), Batch::Use::kAdd, crew);
    Bitmap found(input.size());
    if (exact::has_many_distinct(input, crew)) {
      exact::find_repeats_by_slices(input, found, crew);
    } else {
      exact::Tables().insert(input, exact::Keeping::kBorrowed, {&found, exact::kPresent}, crew);
    }
    return found.deliver(answers, crew);
  });
}

}  // namespace bloomline
