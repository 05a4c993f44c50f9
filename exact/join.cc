#include "exact/join.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <vector>

#include "exact/sorted_keys.h"
#include "exact/tables.h"
#include "exact/tuning.h"

namespace bloomline::exact {
namespace {

SortedKeys::Plan plan_for_keys(const Pass& pass, bool has_outcomes) {
  const size_t count = pass.selection().count();
  return {.rows = {0, pass.rows()},
          .slice_bits = slice_bits_for(lines_for(count, pass.slot()), pass.threads_for(count)),
          .has_outcomes = has_outcomes};
}

// One thread's table, which holds the keys of one slice after another.
class SliceTable {
 public:
  // Inserts the slice's keys, so that a key's outcome tells whether it came before. The table is
  // sized to be half full at `room` keys. Returns false if it gets over three quarters full.
  bool fill(const SortedKeys& keys, size_t slice, Slot slot, size_t room) {
    const size_t line_count = lines_for(room, slot);
    if (memory_.as<Line>().size() < line_count) {
      memory_ = Memory((line_count + line_count / 8) * sizeof(Line));
    }
    search_ = {.slot = slot,
               .lines = memory_.as<Line>().first(line_count),
               .inserts = true,
               .prefetches = true,
               .shared_bits = static_cast<unsigned>(std::countr_zero(keys.slice_count()))};
    std::ranges::fill(search_.lines, Line{});
    size_t size = 0;
    bool fits = true;
    keys.for_each_run(slice, [&](const Entries& run) {
      fits = fits && size + run.size <= room + room / 2;
      if (fits) size += settle(run).absent;
    });
    return fits;
  }

  // Looks up the slice's queries, so that a query's outcome tells whether it is a key.
  void ask(const SortedKeys& queries, size_t slice) {
    search_.inserts = false;
    queries.for_each_run(slice, [&](const Entries& run) { settle(run); });
  }

 private:
  Tally settle(const Entries& run) {
    std::array<uint64_t*, kMostProbed> places;
    return probes_.settle(search_, run, places.data());
  }

  const Probes& probes_ = probes();
  Memory memory_;
  Search search_{};
};

void join_slices(const Pass& pass, const SortedKeys& keys, const SortedKeys* queries) {
  const unsigned threads =
      pass.threads_for(keys.size() + (queries != nullptr ? queries->size() : 0));
  // A slice that is far larger than the others likely has one very frequent key, and no more
  // distinct keys than they have. So it first gets a table of the usual size.
  const size_t most_likely = 2 * keys.size() / keys.slice_count() + kMostProbed;
  // An absent query must search on past each full cache line, so a table for queries gets more
  // room.
  const auto room_for = [&](size_t size) { return queries != nullptr ? size + size / 3 : size; };
  std::vector<SliceTable> tables(threads);
  pass.crew().run(keys.slice_count(), threads, [&](size_t slice, unsigned worker) {
    SliceTable& table = tables[worker];
    const size_t size = keys.size_of(slice);
    if (!table.fill(keys, slice, pass.slot(), room_for(std::min(size, most_likely)))) {
      table.fill(keys, slice, pass.slot(), room_for(size));
    }
    if (queries != nullptr) table.ask(*queries, slice);
  });
}

}  // namespace

bool has_many_distinct(const Selection& keys, Crew& crew) {
  const Slot slot = slot_of(usual_lane(keys.input().type()));
  const size_t cached_keys = level3_bytes() / 2 / sizeof(Line) * slots_per_line(slot) / 2;
  if (keys.count() <= cached_keys) return false;
  // With fewer distinct keys than this, their table is much smaller than all the keys sorted.
  const size_t many = std::max(cached_keys, keys.count() / 8);

  // Among `many` equally frequent keys, two samples of n have about n^2 / many keys in common. This
  // size gives 30, which is enough to tell. A key counts once, however frequent it is.
  const auto wanted = static_cast<size_t>(std::sqrt(30.0 * many));
  const size_t rows = keys.input().size();
  const auto add_sample = [&](size_t half, Tables& tables) {
    const Sample sample(rows, wanted * (rows / keys.count()), 1, half);
    tables.insert(keys.within(sample), StringStorage::kBorrowed, {}, crew);
    return tables.size();
  };
  Tables both;
  Tables second;
  const size_t in_first = add_sample(0, both);
  const size_t in_second = add_sample(1, second);
  const size_t in_common = in_first + in_second - add_sample(1, both);
  return in_common * many < in_first * in_second;
}

void find_by_slices(const Selection& queries, const Selection& keys, Bitmap& hits, Crew& crew) {
  const uint64_t seed = draw_seed();
  for_each_lane(keys.input().type(), [&](Lane lane) {
    // The tables are filled again for each round of queries. Fewer rounds would take more memory:
    // as it is, a round's queries take about 20 bytes for each key.
    const size_t round_rows = 2 * keys.count() / words_per_slot(slot_of(lane));
    const size_t rounds = divide_up(queries.count(), std::max(round_rows, tuning().round_rows));
    Pass key_pass(keys, lane, seed, crew);
    Pass query_pass(queries, lane, seed, crew);
    const SortedKeys::Plan key_plan = plan_for_keys(key_pass, false);
    std::vector<SortedKeys::Plan> query_plans;
    size_t query_bytes = 0;
    for (Range rows{0, 0}; rounds > 0 && rows.end < query_pass.rows();) {
      rows = query_pass.next_rows(rows.end, divide_up(queries.count(), rounds));
      query_plans.push_back({rows, key_plan.slice_bits});
      query_bytes = std::max(query_bytes, SortedKeys::bytes_for(query_pass, query_plans.back()));
    }

    // One block of memory for keys and queries, since the process keeps only one for the next call.
    const size_t key_bytes = SortedKeys::bytes_for(key_pass, key_plan);
    const std::span memory = key_pass.scratch(key_bytes + query_bytes);
    const SortedKeys sorted_keys(key_pass, key_plan, memory);
    for (const SortedKeys::Plan& plan : query_plans) {
      if (sorted_keys.size() == 0) break;
      const SortedKeys sorted_queries(query_pass, plan, memory.subspan(key_bytes));
      join_slices(key_pass, sorted_keys, &sorted_queries);
      sorted_queries.mark({&hits, kPresent});
    }
    return key_pass.lanes_seen();
  });
}

void find_repeats_by_slices(const Selection& keys, Bitmap& repeats, Crew& crew) {
  const uint64_t seed = draw_seed();
  for_each_lane(keys.input().type(), [&](Lane lane) {
    Pass pass(keys, lane, seed, crew);
    const SortedKeys::Plan plan = plan_for_keys(pass, true);
    const SortedKeys sorted(pass, plan, pass.scratch(SortedKeys::bytes_for(pass, plan)));
    join_slices(pass, sorted, nullptr);
    sorted.mark({&repeats, kPresent});
    return pass.lanes_seen();
  });
}

}  // namespace bloomline::exact
