#include "bloomline/isin.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "bloomline/uuid_columns.h"
#include "exact/coded.h"
#include "exact/dense.h"
#include "exact/join.h"
#include "exact/narrow.h"
#include "exact/packing.h"
#include "exact/tables.h"

namespace bloomline {
namespace {

using exact::Bitmap;
using exact::Crew;
using exact::FirstRows;
using exact::Input;
using exact::Packed;

void find_hits(const Input& queries, const Input& keys, Bitmap& hits, Crew& crew) {
  if (queries.size() == 0 || exact::find_if_dense(queries, keys, hits, crew)) return;
  const exact::Narrowed sides(queries, keys, crew);
  if (exact::has_many_distinct(sides.keys(), crew)) {
    return exact::find_by_slices(sides.queries(), sides.keys(), hits, crew);
  }
  exact::Tables tables;
  tables.insert(sides.keys(), exact::StringStorage::kBorrowed, {}, crew);
  tables.find(sides.queries(), hits, crew);
}

void find_repeats(const Input& keys, Bitmap& repeats, Crew& crew) {
  if (exact::has_many_distinct(keys, crew)) {
    return exact::find_repeats_by_slices(keys, repeats, crew);
  }
  exact::Tables().insert(keys, exact::StringStorage::kBorrowed, {&repeats, exact::kPresent}, crew);
}

// Runs a shortcut that numbers the rows its own way. A `MalformedKeyError` from it would name the
// wrong row. So this returns nothing then, and the usual way throws it with the right row.
template <class Shortcut>
std::optional<size_t> unless_malformed(const Shortcut& shortcut) {
  try {
    return exact::with_memory_errors(shortcut);
  } catch (const MalformedKeyError&) {
    return std::nullopt;
  }
}

std::optional<size_t> isin_by_codes(const Chunks& queries, const Chunks& keys, Flags hits,
                                    const IsinOptions& isin_options, const Options& options) {
  if (FirstRows::can_speed_up(keys, isin_options.key_options)) {
    return unless_malformed(
        [&] { return isin(queries, FirstRows(keys).keys(), hits, isin_options, options); });
  }
  if (!FirstRows::can_speed_up(queries, isin_options.key_options)) return std::nullopt;
  return unless_malformed([&] {
    const FirstRows firsts(queries);
    std::vector<uint8_t> first_hits(firsts.keys().size());
    isin(firsts.keys(), keys, first_hits, isin_options, options);
    return firsts.spread_hits(first_hits, isin_options.invert, hits.bytes().data(),
                              options.threads);
  });
}

std::optional<size_t> duplicated_by_codes(const Chunks& keys, Flags repeats,
                                          const KeyOptions& key_options, const Options& options) {
  if (!FirstRows::can_speed_up(keys, key_options)) return std::nullopt;
  return unless_malformed([&] {
    const FirstRows firsts(keys);
    std::vector<uint8_t> first_repeats(firsts.keys().size());
    if (!firsts.are_distinct()) duplicated(firsts.keys(), first_repeats, key_options, options);
    return firsts.spread_repeats(first_repeats, repeats.bytes().data());
  });
}

}  // namespace

size_t isin(const Chunks& queries, const Chunks& keys, Flags hits, const IsinOptions& isin_options,
            const Options& options) {
  const Answers answers = Answers::checked(Answers::Form::kFlags, hits.bytes(), queries.size());
  if (const auto count = isin_by_codes(queries, keys, hits, isin_options, options)) return *count;
  return exact::with_memory_errors([&] {
    Crew crew(options);
    const KeyType type(
        with_uuid_columns(with_uuid_columns(isin_options.key_options, keys), queries));
    Input key_input(keys.each(), type, Batch::Use::kAdd, crew);
    const Input query_input(queries.each(), key_input.type(), Batch::Use::kQuery, crew);
    key_input.adopt(query_input.type(), crew);

    Bitmap found(query_input.size());
    if (const std::optional packing = exact::plan_packing(key_input, query_input, crew)) {
      find_hits(Packed(query_input, *packing, crew).input(),
                Packed(key_input, *packing, crew).input(), found, crew);
    } else {
      find_hits(query_input, key_input, found, crew);
    }
    if (isin_options.invert) found.invert();
    return found.deliver(answers, crew);
  });
}

size_t duplicated(const Chunks& keys, Flags repeats, const KeyOptions& key_options,
                  const Options& options) {
  const Answers answers = Answers::checked(Answers::Form::kFlags, repeats.bytes(), keys.size());
  if (const auto count = duplicated_by_codes(keys, repeats, key_options, options)) return *count;
  return exact::with_memory_errors([&] {
    Crew crew(options);
    const Input input(keys.each(), KeyType(with_uuid_columns(key_options, keys)), Batch::Use::kAdd,
                      crew);
    Bitmap found(input.size());
    if (const std::optional packing = exact::plan_packing(input, input, crew)) {
      find_repeats(Packed(input, *packing, crew).input(), found, crew);
    } else {
      find_repeats(input, found, crew);
    }
    return found.deliver(answers, crew);
  });
}

}  // namespace bloomline
