#include "exact/round.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "exact/tuning.h"

namespace bloomline::exact {
namespace {

// The hash and any second word, the row and the outcome.
constexpr size_t entry_bytes(Slot slot) { return (slot == Slot::kWord ? 8 : 16) + 2 + 1; }

void prefetch_all(const void* start, size_t bytes) {
  const uint64_t first = std::bit_cast<uint64_t>(start) / sizeof(Line) * sizeof(Line);
  for (uint64_t at = first; at < std::bit_cast<uint64_t>(start) + bytes; at += sizeof(Line)) {
    __builtin_prefetch(bytes_at(at));
  }
}

// Marks the keys that the table has, and drops them from the entries.
Entries screen_out(const Table& table, Entries entries, uint16_t* rows, BlockMarks& marks) {
  const Search search = table.search();
  const Probes& simd = probes();
  std::array<uint64_t*, kMostProbed> places;
  size_t kept = 0;
  for (size_t first = 0; first < entries.size; first += kMostProbed) {
    const Entries part = entries.part(first, std::min(kMostProbed, entries.size - first));
    simd.settle(search, part, places.data());
    marks.mark_in_order(part, rows + first);
    if (std::memchr(part.outcomes, kAbsent, part.size) == nullptr) continue;
    for (size_t i = first; i < first + part.size; ++i) {
      entries.hashes[kept] = entries.hashes[i];
      if (entries.seconds != nullptr) entries.seconds[kept] = entries.seconds[i];
      rows[kept] = rows[i];
      kept += entries.outcomes[i] == kAbsent ? 1 : 0;
    }
  }
  return entries.part(0, kept);
}

// Points the slots of the strings that were just inserted at copies of them.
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

}  // namespace

Round::Round(Pass& pass, Range rows, size_t line_count, const Table* screen, Marks marks)
    : pass_(pass), slot_(slot_of(pass.lane_)), block_rows_(rows), blocks_(block_rows_.size()) {
  const size_t keys = pass.selection_.count_in(rows);
  threads_ = pass.start_threads(keys);
  choose_slices(line_count, keys);
  scratch_ = pass.scratch(keys * entry_bytes(slot_) + blocks_.size() * sizeof(Line));
  for (const auto& reader : pass.readers_) {
    if (reader) reader->forget_strings();
  }

  // A key that the screen lacks may yet repeat an earlier one, so it is not new until it is
  // inserted.
  if (marks.outcome == kAbsent) marks = {};
  pass.crew_.run(blocks_.size(), threads_, [&](size_t block, unsigned worker) {
    EntryReader& reader = pass.reader(worker);
    Range unread = block_rows_[block];
    reader.read(unread, kMostBlockRows + Values::kMost);
    Entries entries = reader.entries();
    if (screen != nullptr) {
      BlockMarks block_marks(marks, block_rows_[block]);
      entries = screen_out(*screen, entries, reader.rows(), block_marks);
      block_marks.flush();
    }
    blocks_[block] = allocate(entries.size);
    sort(entries, reader.rows(), blocks_[block]);
    size_ += entries.size;
    if (slot_ != Slot::kString) return;
    size_t bytes = 0;
    for (size_t i = 0; i < entries.size; ++i) bytes += length_of(entries.hashes[i]);
    string_bytes_ += bytes;
  });
}

// Several slices for each thread even out the load. More pay only if each then fits the cache, with
// enough keys to use most of its lines.
void Round::choose_slices(size_t line_count, size_t keys) {
  size_t slices = threads_ > 1 ? 8 * threads_ : 1;
  const size_t cache_lines = tuning().level2_bytes / sizeof(Line);
  if (slot_ != Slot::kString && keys >= line_count && line_count > 2 * cache_lines) {
    slices = std::max(slices, divide_up(line_count, cache_lines / 4));
  }
  slice_bits_ = std::countr_zero(std::bit_ceil(std::min(slices, Table::kMostSlices)));
}

Round::Block Round::allocate(size_t count) {
  const size_t bytes = divide_up(count * entry_bytes(slot_), sizeof(Line)) * sizeof(Line);
  auto* const words = reinterpret_cast<uint64_t*>(scratch_.data() + scratch_used_.fetch_add(bytes));
  uint64_t* const seconds = slot_ != Slot::kWord ? words + count : nullptr;
  auto* const rows = reinterpret_cast<uint16_t*>((seconds != nullptr ? seconds : words) + count);
  return {{words, seconds, reinterpret_cast<uint8_t*>(rows + count), count}, rows, {}};
}

void Round::sort(const Entries& entries, const uint16_t* rows, Block& block) const {
  const size_t count = entries.size;
  const uint64_t* const hashes = entries.hashes;
  const uint64_t* const seconds = entries.seconds;
  const Entries sorted = block.entries;
  uint16_t* const sorted_rows = block.rows;
  if (slice_bits_ == 0) {
    std::copy_n(hashes, count, sorted.hashes);
    if (seconds != nullptr) std::copy_n(seconds, count, sorted.seconds);
    std::copy_n(rows, count, sorted_rows);
    block.starts[1] = count;
    return;
  }

  // While counting, fetch the lines that the entries will go to: no processor follows 256 streams.
  const unsigned shift = 64 - slice_bits_;
  const uint64_t target = std::bit_cast<uint64_t>(sorted.hashes);
  const size_t step = entry_bytes(slot_) - 1;
  std::array<uint32_t, Table::kMostSlices> ends{};
  size_t i = 0;
  for (; i + 3 <= count; i += 3) {
    __builtin_prefetch(bytes_at(target + i * step), 1, 2);
    for (size_t j = 0; j < 3; ++j) ++ends[hashes[i + j] >> shift];
  }
  for (; i < count; ++i) ++ends[hashes[i] >> shift];
  for (size_t slice = 0; slice < slice_count(); ++slice) {
    block.starts[slice + 1] = block.starts[slice] + ends[slice];
    ends[slice] = block.starts[slice];
  }

  for (i = 0; i < count; ++i) {
    const uint64_t hash = hashes[i];
    const size_t place = ends[hash >> shift]++;
    sorted.hashes[place] = hash;
    sorted_rows[place] = rows[i];
    if (seconds != nullptr) sorted.seconds[place] = seconds[i];
  }
}

void Round::make_room(Table& table, size_t expected, Store& store, Keeping keeping) {
  if (size_ == 0) return;
  const size_t needed = table.size() + size_;
  if (needed > table.capacity() || table.lines().size() < slice_count()) {
    // Growing by half at least keeps the time for many small batches linear.
    const size_t keys = std::max({needed, expected, table.size() + table.size() / 2});
    table.resize(std::max(table.lines_for(keys), slice_count()), pass_.crew_);
  }
  const bool are_borrowed = std::ranges::all_of(
      pass_.readers_, [](const auto& reader) { return !reader || reader->is_borrowing(); });
  if (slot_ == Slot::kString && (keeping == Keeping::kCopied || !are_borrowed)) {
    store.reserve(string_bytes_);
    store_ = &store;
  }
}

void Round::insert(Table& table) {
  if (size_ == 0) return;
  Search search = table.search();
  search.inserts = true;
  table.count_inserted(search_slices(search));
}

void Round::find(const Table& table) { search_slices(table.search()); }

// Returns the number of keys that were inserted.
size_t Round::search_slices(const Search& whole) {
  const size_t slice_lines = whole.lines.size() / slice_count();
  // Reading a slice in order is twice as fast as missing on most of its lines one by one.
  const bool preloads = slice_count() > 1 && size_ >= whole.lines.size() &&
                        slice_lines * sizeof(Line) <= 2 * tuning().level2_bytes;
  const size_t slices_per_task = preloads ? divide_up(slice_count(), 8 * threads_) : 1;
  const unsigned threads = std::min(threads_, pass_.threads_for(size_));

  std::array<Tally, Table::kMostSlices> tallies;
  Crew::run_to_end(divide_up(slice_count(), slices_per_task), threads, [&](size_t task) {
    const size_t end = std::min((task + 1) * slices_per_task, slice_count());
    for (size_t slice = task * slices_per_task; slice < end; ++slice) {
      Search search = whole;
      if (whole.inserts && slice_count() > 1) {
        search.fence = whole.lines.data() + (slice + 1) * slice_lines;
      }
      const size_t next_lines = preloads && slice + 1 < end ? slice_lines : 0;
      tallies[slice] =
          search_slice(search, slice, whole.lines.subspan((slice + 1) * slice_lines, next_lines));
    }
  });

  size_t inserted = 0;
  for (size_t slice = 0; slice < slice_count(); ++slice) {
    inserted += tallies[slice].absent;
    if (tallies[slice].unsettled > 0) inserted += settle_rest(whole, slice);
  }
  return inserted;
}

// Meanwhile it fetches `next_lines`, a few with each piece.
Tally Round::search_slice(Search search, size_t slice, std::span<const Line> next_lines) const {
  constexpr size_t kMostFetched = 256;  // In a longer piece, the processor's prefetcher takes over.
  const size_t lines_per_piece = divide_up(next_lines.size(), blocks_.size());
  Tally tally;
  for (size_t block = 0; block < blocks_.size(); ++block) {
    if (block + 1 < blocks_.size()) {
      const Entries next = blocks_[block + 1].piece(slice);
      const size_t count = std::min(next.size, kMostFetched);
      prefetch_all(next.hashes, count * sizeof(uint64_t));
      if (next.seconds != nullptr) prefetch_all(next.seconds, count * sizeof(uint64_t));
      prefetch_all(next.outcomes, count);
    }
    const size_t fetched = std::min(lines_per_piece, next_lines.size());
    for (const Line& line : next_lines.first(fetched)) __builtin_prefetch(&line, 0, 2);
    next_lines = next_lines.subspan(fetched);

    const Entries piece = blocks_[block].piece(slice);
    for (size_t first = 0; first < piece.size; first += kMostProbed) {
      const Tally part =
          settle(search, piece.part(first, std::min(kMostProbed, piece.size - first)));
      tally.absent += part.absent;
      tally.unsettled += part.unsettled;
    }
  }
  return tally;
}

Tally Round::settle(const Search& search, const Entries& entries) const {
  std::array<uint64_t*, kMostProbed> places;
  const Tally tally = probes_.settle(search, entries, places.data());
  if (store_ != nullptr && tally.absent > 0) copy_new_strings(entries, places.data(), *store_);
  return tally;
}

// Inserts the keys that overflowed their slice, now that no other thread is at work.
size_t Round::settle_rest(const Search& whole, size_t slice) const {
  size_t inserted = 0;
  for (const Block& block : blocks_) {
    const Entries piece = block.piece(slice);
    if (piece.size == 0 || std::memchr(piece.outcomes, kUnsettled, piece.size) == nullptr) continue;
    for (size_t i = 0; i < piece.size; ++i) {
      if (piece.outcomes[i] == kUnsettled) inserted += settle(whole, piece.part(i, 1)).absent;
    }
  }
  return inserted;
}

void Round::mark(Marks marks) const {
  if (marks.bitmap == nullptr || size_ == 0) return;
  const unsigned threads = std::min(threads_, pass_.crew_.threads_for(0.5 * size_));
  Crew::run_to_end(blocks_.size(), threads, [&](size_t block) {
    if (blocks_[block].entries.size == 0) return;
    BlockMarks block_marks(marks, block_rows_[block]);
    block_marks.mark(blocks_[block].entries, blocks_[block].rows);
    block_marks.flush();
  });
}

}  // namespace bloomline::exact
