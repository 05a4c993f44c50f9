#include "exact/strategies.h"

#include <algorithm>
#include <array>

#include "exact/tuning.h"

namespace bloomline::exact {
namespace {

size_t most_round_keys(Slot slot, size_t line_count) {
  // The bytes of a round of strings are read again when they are compared or copied, so they should
  // stay in the last cache.
  if (slot == Slot::kString) return tuning().round_rows / 16;
  return std::max(tuning().round_rows, 3 * line_count);
}

// Estimates how many keys a table will hold in the end, from the last round. If keys come at
// random, and a round had three new keys for each known one, then the table has a quarter of all
// the keys. Keys that come in cycles mislead the estimate, so its growth is capped.
size_t forecast(size_t size, size_t round_keys, size_t new_keys, size_t keys_to_come) {
  constexpr double kMostGrowth = 24;
  const double new_share = static_cast<double>(new_keys) / std::max<size_t>(round_keys, 1);
  const double growth = new_share / std::max(1 - new_share, 1 / kMostGrowth);
  return size + static_cast<size_t>(std::min(new_share * keys_to_come, growth * size));
}

void find_directly(Pass& pass, const Table& table, Marks marks) {
  const Blocks blocks({0, pass.rows()});
  const Search search = table.search();
  const Probes& simd = probes();
  const unsigned threads = pass.threads_for(pass.selection().count());
  pass.run(blocks.size(), threads, [&](size_t block, EntryReader& reader) {
    std::array<uint64_t*, kMostProbed> places;
    reader.for_each_run(blocks[block], pass.crew(), [&](const Entries& run, size_t block_start) {
      simd.settle(search, run, places.data());
      marks.mark(block_start, reader.rows(), {run.outcomes, run.size});
      reader.forget_strings();
    });
  });
}

// Inserts the keys of `rows` on one thread, without sorting them.
void insert_directly(Pass& pass, Range rows, Table& table, Store& store, StringStorage storage,
                     Marks marks) {
  const Probes& simd = probes();
  const size_t old_size = table.size();
  size_t keys_read = 0;
  pass.run(1, 1, [&](size_t /*task*/, EntryReader& reader) {
    std::array<uint64_t*, kMostProbed> places;
    reader.for_each_run(rows, pass.crew(), [&](const Entries& run, size_t block_start) {
      // Some rows are null or of another lane. Assume the same share of those in the rows to come.
      keys_read += run.size;
      const size_t rows_read = block_start + reader.rows()[run.size - 1] + 1 - rows.begin;
      const size_t expected = old_size + keys_read * rows.size() / rows_read;
      table.make_room(run.size, std::min(expected, old_size + first_round_keys()), 1, pass.crew());
      const bool copies = pass.slot() == Slot::kString &&
                          (storage == StringStorage::kCopied || !reader.is_borrowing());
      if (copies) store.reserve(run.string_bytes());

      Search search = table.search();
      search.inserts = true;
      const size_t inserted = simd.settle(search, run, places.data()).absent;
      table.count_inserted(inserted);
      if (copies && inserted > 0) copy_new_strings(run, places.data(), store);
      marks.mark(block_start, reader.rows(), {run.outcomes, run.size});
      reader.forget_strings();
    });
  });
}

}  // namespace

void find_all(Pass& pass, const Table& table, Marks marks) {
  // Sorting the keys pays only if the table is larger than the caches, and the keys are enough to
  // use most of its cache lines.
  const size_t keys = pass.selection().count();
  const size_t lines = table.lines().size();
  if (pass.slot() == Slot::kString || table.size_bytes() <= level3_bytes() || keys < lines) {
    return find_directly(pass, table, marks);
  }

  const size_t rounds = divide_up(keys, most_round_keys(pass.slot(), lines));
  for (Range rows{0, 0}; rows.end < pass.rows();) {
    rows = pass.next_rows(rows.end, divide_up(keys, rounds));
    Round round(pass, rows, lines);
    round.find(table);
    round.mark(marks);
  }
}

// Rounds start small, since nothing tells how many keys are distinct until some have been inserted.
void insert_in_rounds(Pass& pass, Table& table, Store& store, StringStorage storage, Marks marks) {
  const Selection& selection = pass.selection();
  size_t expected = table.size();
  size_t keys_done = 0;
  bool is_mostly_known = false;
  for (Range rows{0, 0}; rows.end < pass.rows();) {
    const size_t old_size = table.size();
    const size_t wanted = std::max({first_round_keys(), keys_done, expected - old_size});
    const size_t most = most_round_keys(pass.slot(), table.lines_for(expected));
    rows = pass.next_rows(rows.end, std::min(wanted, most));
    const size_t round_keys = selection.count_in(rows);

    // For a few numbers, one thread is done before sorting them for two would pay. Strings take
    // longer each, so for them it can pay.
    const bool is_short = keys_done == 0 && round_keys <= first_round_keys() &&
                          (pass.slot() != Slot::kString || pass.threads_for(round_keys) == 1);
    if (is_short) {
      insert_directly(pass, rows, table, store, storage, marks);
    } else {
      // Keys that the table already has are quicker to find than to sort, and need no room.
      const size_t likely_size = std::max(expected, old_size + (is_mostly_known ? 0 : round_keys));
      Round round(pass, rows, std::max(table.lines().size(), table.lines_for(likely_size)),
                  is_mostly_known ? &table : nullptr, marks);
      round.make_room(table, expected, store, storage);
      round.insert(table);
      round.mark(marks);
    }

    keys_done += round_keys;
    const size_t new_keys = table.size() - old_size;
    is_mostly_known = table.size() > 0 && 3 * new_keys < round_keys;
    expected = forecast(table.size(), round_keys, new_keys, selection.count() - keys_done);
    // A forecast that was too high would cost memory and cache misses from here on. The more keys
    // are still to be looked up, the sooner it pays to shrink the table.
    const size_t enough_lines = table.lines_for(expected);
    const bool has_many_to_come = selection.count() - keys_done > 32 * expected;
    if (table.lines().size() > (has_many_to_come ? enough_lines * 3 / 2 : enough_lines * 3)) {
      table.resize(enough_lines, pass.crew());
    }
  }
}

}  // namespace bloomline::exact
