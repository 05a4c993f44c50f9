#include "exact/pass.h"

#include <algorithm>
#include <array>

#include "exact/round.h"
#include "exact/tuning.h"

namespace bloomline::exact {
namespace {

// How many keys a table will hold in the end, going by the last round. If a round's keys are drawn
// at random from some population, the ratio of new to known ones is that of the population's
// missing to its present keys. Keys that come in cycles mislead this, so it is not trusted far.
size_t forecast(size_t size, size_t round_keys, size_t new_keys, size_t keys_to_come) {
  constexpr double kMostGrowth = 24;
  const double new_share = static_cast<double>(new_keys) / std::max<size_t>(round_keys, 1);
  const double growth = new_share / std::max(1 - new_share, 1 / kMostGrowth);
  return size + static_cast<size_t>(std::min(new_share * keys_to_come, growth * size));
}

}  // namespace

void Pass::find(const Table& table, Marks marks) {
  // Sorting the keys pays where they would miss the caches, and are enough to use most lines.
  const bool is_sorted = lane_ != kStringLane && table.size_bytes() > tuning().level3_bytes &&
                         selection_.count() > 2 * table.lines().size();
  if (!is_sorted) return find_directly(table, marks);

  const size_t rounds = divide_up(selection_.count(), most_round_keys(table.lines().size()));
  for (size_t first = 0; first < selection_.input().size();) {
    const Range rows = next_rows(first, divide_up(selection_.count(), rounds));
    Round round(*this, rows, table.lines().size());
    round.find(table);
    round.mark(marks);
    first = rows.end;
  }
}

void Pass::find_directly(const Table& table, Marks marks) {
  const Blocks blocks({0, selection_.input().size()});
  const Search search = table.search();
  const Probes& simd = probes();
  crew_.run(blocks.size(), start_threads(selection_.count()), [&](size_t block, unsigned worker) {
    EntryReader& entries = reader(worker);
    BlockMarks block_marks(marks, blocks[block]);
    std::array<uint64_t*, kMostProbed> places;
    for (Range rows = blocks[block]; rows.size() > 0;) {
      entries.forget_strings();
      entries.read(rows, kMostProbed);
      simd.settle(search, entries.entries(), places.data());
      block_marks.mark_in_order(entries.entries(), entries.rows());
    }
    block_marks.flush();
  });
}

// Rounds start small, since nothing tells how many keys are distinct until some have been inserted.
void Pass::insert(Table& table, Store& store, Keeping keeping, Marks marks) {
  const size_t rows_in_all = selection_.input().size();
  size_t expected = table.size();
  size_t keys_done = 0;
  bool is_mostly_known = false;
  for (size_t first = 0; first < rows_in_all;) {
    const size_t wanted = std::max({2 * tuning().block_rows, keys_done, expected - table.size()});
    const Range rows =
        next_rows(first, std::min(wanted, most_round_keys(table.lines_for(expected))));
    const size_t round_keys = selection_.count_in(rows);
    const size_t old_size = table.size();

    // Keys that the table already has are quicker to find than to sort, and need no room.
    const size_t likely_size = std::max(expected, old_size + (is_mostly_known ? 0 : round_keys));
    Round round(*this, rows, std::max(table.lines().size(), table.lines_for(likely_size)),
                is_mostly_known ? &table : nullptr, marks);
    round.make_room(table, expected, store, keeping);
    round.insert(table);
    round.mark(marks);

    first = rows.end;
    keys_done += round_keys;
    const size_t new_keys = table.size() - old_size;
    is_mostly_known = table.size() > 0 && 3 * new_keys < round_keys;
    expected = forecast(table.size(), round_keys, new_keys, selection_.count() - keys_done);
    // A forecast that was far too high would cost memory and cache misses from here on.
    const size_t ample_lines = table.lines_for(2 * expected);
    if (table.lines().size() > 2 * ample_lines) table.resize(ample_lines, crew_);
  }
}

Lanes Pass::lanes_seen() const {
  Lanes lanes = 0;
  for (const auto& entries : readers_) lanes |= entries ? entries->lanes_seen() : 0;
  return lanes;
}

Range Pass::next_rows(size_t first, size_t keys) const {
  const size_t size = selection_.input().size();
  const double rows_per_key = static_cast<double>(size) / std::max<size_t>(selection_.count(), 1);
  const auto rows = static_cast<size_t>(std::min<double>(rows_per_key * keys, size));
  const size_t blocks = std::max<size_t>(divide_up(rows, tuning().block_rows), 1);
  return {first, std::min(first + blocks * tuning().block_rows, size)};
}

size_t Pass::most_round_keys(size_t line_count) const {
  // The bytes of a round of strings are read again when they are compared or copied, so they should
  // stay in the last cache.
  if (lane_ == kStringLane) return tuning().round_rows / 16;
  return std::max(tuning().round_rows, 3 * line_count);
}

unsigned Pass::threads_for(size_t keys) const {
  const double nanoseconds_per_key = lane_ == kStringLane ? 8 : 1.5;
  return crew_.threads_for(nanoseconds_per_key * keys);
}

unsigned Pass::start_threads(size_t keys) {
  const unsigned threads = threads_for(keys);
  if (readers_.size() < threads) readers_.resize(threads);
  return threads;
}

EntryReader& Pass::reader(unsigned worker) {
  if (!readers_[worker]) readers_[worker] = std::make_unique<EntryReader>(selection_, lane_, seed_);
  return *readers_[worker];
}

std::span<std::byte> Pass::scratch(size_t bytes) {
  if (scratch_.as<std::byte>().size() < bytes) {
    scratch_ = {};  // First, so that the two blocks are never held at once.
    scratch_ = Memory(bytes);
  }
  return scratch_.as<std::byte>();
}

}  // namespace bloomline::exact
