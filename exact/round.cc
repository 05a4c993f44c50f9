#include "exact/round.h"

#include <algorithm>
#include <array>

#include "exact/tuning.h"

namespace bloomline::exact {
namespace {

SortedKeys::Plan plan_for(const Pass& pass, Range rows, size_t line_count, const Table* known,
                          Marks marks) {
  // Sorting into slices that fit the cache pays only if the keys use most of the table's cache
  // lines.
  const size_t keys = pass.selection().count_in(rows);
  const bool is_dense = pass.slot() != Slot::kString && keys >= line_count &&
                        line_count * sizeof(Line) > 2 * level2_bytes();
  // A key that `known` lacks may still repeat an earlier key of this round. So only keys that are
  // present are marked early.
  return {.rows = rows,
          .slice_bits = slice_bits_for(is_dense ? line_count : 1, pass.threads_for(keys)),
          .known = known,
          .known_marks = marks.outcome == kPresent ? marks : Marks()};
}

}  // namespace

void copy_new_strings(const Entries& entries, uint64_t* const* places, Store& store) {
  constexpr size_t kStringsAhead = 16;
  std::array<uint16_t, kMostProbed> fresh;
  size_t count = 0;
  for (size_t i = 0; i < entries.size; ++i) {
    fresh[count] = i;
    count += entries.outcomes[i] == kAbsent ? 1 : 0;
  }
  size_t bytes = 0;
  for (size_t n = 0; n < count; ++n) bytes += length_of(entries.hashes[fresh[n]]);
  char* copy = store.take(bytes);
  for (size_t n = 0; n < count; ++n) {
    __builtin_prefetch(bytes_at(entries.seconds[fresh[std::min(n + kStringsAhead, count - 1)]]));
    const std::string_view key = string_of(entries.hashes[fresh[n]], entries.seconds[fresh[n]]);
    places[fresh[n]][kSecondWord] = address_of(copy);
    copy += key.copy(copy, key.size());
  }
}

Round::Round(Pass& pass, Range rows, size_t line_count, const Table* known, Marks marks)
    : Round(pass, plan_for(pass, rows, line_count, known, marks)) {}

Round::Round(Pass& pass, const SortedKeys::Plan& plan)
    : pass_(pass), keys_(pass, plan, pass.scratch(SortedKeys::bytes_for(pass, plan))) {}

void Round::make_room(Table& table, size_t expected, Store& store, StringStorage storage) {
  if (keys_.size() == 0) return;
  table.make_room(keys_.size(), expected, keys_.slice_count(), pass_.crew());
  if (pass_.slot() == Slot::kString &&
      (storage == StringStorage::kCopied || !pass_.is_borrowing())) {
    store.reserve(keys_.string_bytes());
    store_ = &store;
  }
}

void Round::insert(Table& table) {
  if (keys_.size() == 0) return;
  Search search = table.search();
  search.inserts = true;
  table.count_inserted(search_slices(search));
}

void Round::find(const Table& table) { search_slices(table.search()); }

// Returns the number of keys that were inserted.
size_t Round::search_slices(const Search& whole) {
  const size_t slices = keys_.slice_count();
  const size_t slice_lines = whole.lines.size() / slices;
  // Reading a slice in order is several times as fast as missing the cache on most of its lines.
  const bool preloads = whole.prefetches && 2 * keys_.size() >= whole.lines.size() &&
                        slice_lines * sizeof(Line) <= 4 * level2_bytes();

  std::array<Tally, kMostSlices> tallies;
  Crew::run_to_end(slices, pass_.threads_for(keys_.size()), [&](size_t slice) {
    const std::span lines = whole.lines.subspan(slice * slice_lines, slice_lines);
    if (preloads) {
      for (const volatile Line& line : lines) (void)line.words[0];
    }
    Search search = whole;
    if (whole.inserts && slices > 1) search.fence = lines.data() + lines.size();
    Tally tally;
    keys_.for_each_run(slice, [&](const Entries& run) {
      const Tally part = settle(search, run);
      tally.absent += part.absent;
      tally.unsettled += part.unsettled;
    });
    tallies[slice] = tally;
  });

  // The keys that overflowed their slice go in now that no other thread is at work.
  size_t inserted = 0;
  for (size_t slice = 0; slice < slices; ++slice) {
    inserted += tallies[slice].absent;
    if (tallies[slice].unsettled == 0) continue;
    keys_.for_each_unsettled(slice,
                             [&](const Entries& one) { inserted += settle(whole, one).absent; });
  }
  return inserted;
}

Tally Round::settle(const Search& search, const Entries& entries) const {
  std::array<uint64_t*, kMostProbed> places;
  const Tally tally = probes_.settle(search, entries, places.data());
  if (store_ != nullptr && tally.absent > 0) copy_new_strings(entries, places.data(), *store_);
  return tally;
}

}  // namespace bloomline::exact
