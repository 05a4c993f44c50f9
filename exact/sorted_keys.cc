#include "exact/sorted_keys.h"

#include <bit>
#include <cstring>

#include "exact/tuning.h"

namespace bloomline::exact {
namespace {

// The hash and any second word; then the row and the outcome.
constexpr size_t entry_bytes(Slot slot, bool has_outcomes) {
  return (slot == Slot::kWord ? 8 : 16) + (has_outcomes ? 2 + 1 : 0);
}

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

}  // namespace

unsigned slice_bits_for(size_t line_count, unsigned threads) {
  // The keys pass through the same cache as the table.
  const size_t slice_lines = level2_bytes() / 4 / sizeof(Line);
  const size_t slices =
      std::max<size_t>(divide_up(line_count, slice_lines), threads > 1 ? 8 * threads : 1);
  return std::countr_zero(std::bit_ceil(std::min(slices, kMostSlices)));
}

size_t SortedKeys::bytes_for(const Pass& pass, const Plan& plan) {
  const size_t bytes =
      pass.selection().count_in(plan.rows) * entry_bytes(pass.slot(), plan.has_outcomes);
  return (divide_up(bytes, sizeof(Line)) + Blocks(plan.rows).size()) * sizeof(Line);
}

SortedKeys::SortedKeys(Pass& pass, const Plan& plan, std::span<std::byte> memory)
    : pass_(pass),
      block_rows_(plan.rows),
      slice_bits_(plan.slice_bits),
      has_outcomes_(plan.has_outcomes),
      blocks_(block_rows_.size()),
      memory_(memory) {
  constexpr std::array kSorts{&SortedKeys::sort<false, false>, &SortedKeys::sort<false, true>,
                              &SortedKeys::sort<true, false>, &SortedKeys::sort<true, true>};
  const auto sort = kSorts[2 * (pass.slot() != Slot::kWord) + has_outcomes_];
  const unsigned threads = pass.threads_for(pass.selection().count_in(plan.rows));
  pass.for_each_block(block_rows_, threads, [&](size_t block, EntryReader& reader) {
    Range unread = block_rows_[block];
    reader.read(unread, kMostBlockRows + Values::kMost);
    Entries entries = reader.entries();
    if (plan.screen != nullptr) {
      BlockMarks marks(plan.screen_marks, block_rows_[block]);
      entries = screen_out(*plan.screen, entries, reader.rows(), marks);
      marks.flush();
    }
    allocate(entries.size, blocks_[block]);
    (this->*sort)(entries, reader.rows(), blocks_[block]);
    size_ += entries.size;
    if (pass.slot() == Slot::kString) string_bytes_ += entries.string_bytes();
  });
}

size_t SortedKeys::size_of(size_t slice) const {
  size_t size = 0;
  for (const Block& block : blocks_) size += block.starts[slice + 1] - block.starts[slice];
  return size;
}

void SortedKeys::mark(Marks marks) const {
  if (marks.bitmap == nullptr || size_ == 0) return;
  Crew::run_to_end(blocks_.size(), pass_.crew().threads_for(0.5 * size_), [&](size_t block) {
    if (blocks_[block].entries.size == 0) return;
    BlockMarks block_marks(marks, block_rows_[block]);
    block_marks.mark(blocks_[block].entries, blocks_[block].rows);
    block_marks.flush();
  });
}

void SortedKeys::allocate(size_t count, Block& block) {
  const size_t lines = divide_up(count * entry_bytes(pass_.slot(), has_outcomes_), sizeof(Line));
  std::byte* const start = memory_.data() + memory_used_.fetch_add(lines * sizeof(Line));
  auto* words = reinterpret_cast<uint64_t*>(start);
  block.entries = {.hashes = words, .size = count};
  if (pass_.slot() != Slot::kWord) block.entries.seconds = words += count;
  if (!has_outcomes_) return;
  block.rows = reinterpret_cast<uint16_t*>(words + count);
  block.entries.outcomes = reinterpret_cast<uint8_t*>(block.rows + count);
}

template <bool kHasSeconds, bool kHasRows>
void SortedKeys::sort(const Entries& entries, const uint16_t* rows, Block& block) const {
  const size_t count = entries.size;
  const uint64_t* const hashes = entries.hashes;
  const uint64_t* const seconds = entries.seconds;
  const Entries sorted = block.entries;
  uint16_t* const sorted_rows = block.rows;
  if (slice_bits_ == 0) {
    std::copy_n(hashes, count, sorted.hashes);
    if (kHasSeconds) std::copy_n(seconds, count, sorted.seconds);
    if (kHasRows) std::copy_n(rows, count, sorted_rows);
    block.starts[1] = count;
    return;
  }

  // While counting, fetch the lines that the entries will go to: no processor follows 256 streams.
  constexpr size_t kBytesPerEntry = (kHasSeconds ? 16 : 8) + (kHasRows ? 2 : 0);
  constexpr size_t kEntriesPerLine = sizeof(Line) / kBytesPerEntry;
  const unsigned shift = 64 - slice_bits_;
  const auto target = std::bit_cast<uint64_t>(sorted.hashes);
  std::array<uint32_t, kMostSlices> ends{};
  size_t i = 0;
  for (; i + kEntriesPerLine <= count; i += kEntriesPerLine) {
    __builtin_prefetch(bytes_at(target + i * kBytesPerEntry), 1, 2);
    for (size_t j = 0; j < kEntriesPerLine; ++j) ++ends[hashes[i + j] >> shift];
  }
  for (; i < count; ++i) ++ends[hashes[i] >> shift];
  for (size_t slice = 0; slice < slice_count(); ++slice) {
    block.starts[slice + 1] = block.starts[slice] + ends[slice];
    ends[slice] = block.starts[slice];
  }

#pragma GCC unroll 4
  for (i = 0; i < count; ++i) {
    const uint64_t hash = hashes[i];
    const size_t place = ends[hash >> shift]++;
    sorted.hashes[place] = hash;
    if (kHasSeconds) sorted.seconds[place] = seconds[i];
    if (kHasRows) sorted_rows[place] = rows[i];
  }
}

// Moves past up to `most` entries of the cursor's block, and returns their places in that block.
Range SortedKeys::take(Cursor& cursor, size_t most) const {
  const auto& starts = blocks_[cursor.block].starts;
  const size_t first = starts[cursor.slice] + cursor.done;
  const size_t end = starts[cursor.slice + 1];
  if (end - first > most) {
    cursor.done += most;
    return {first, first + most};
  }
  cursor = {cursor.slice, cursor.block + 1};
  return {first, end};
}

// Copies the next entries to `room`, and returns their number.
size_t SortedKeys::gather(Cursor& cursor, const Entries& room) const {
  constexpr size_t kPiecesAhead = 4;
  size_t count = 0;
  while (count < kMostProbed && cursor.block < blocks_.size()) {
    if (cursor.done == 0 && cursor.block + kPiecesAhead < blocks_.size()) {
      prefetch(blocks_[cursor.block + kPiecesAhead], cursor.slice);
    }
    const Entries& all = blocks_[cursor.block].entries;
    const Range piece = take(cursor, kMostProbed - count);
    std::copy_n(all.hashes + piece.begin, piece.size(), room.hashes + count);
    if (room.seconds != nullptr) {
      std::copy_n(all.seconds + piece.begin, piece.size(), room.seconds + count);
    }
    count += piece.size();
  }
  return count;
}

void SortedKeys::keep_outcomes(Cursor& cursor, const Entries& run) const {
  for (size_t count = 0; count < run.size;) {
    uint8_t* const outcomes = blocks_[cursor.block].entries.outcomes;
    const Range piece = take(cursor, run.size - count);
    std::copy_n(run.outcomes + count, piece.size(), outcomes + piece.begin);
    count += piece.size();
  }
}

void SortedKeys::prefetch(const Block& block, size_t slice) {
  constexpr size_t kMostFetched = 256;  // In a longer piece, the processor's prefetcher takes over.
  const Entries& all = block.entries;
  const size_t first = block.starts[slice];
  const size_t count = std::min<size_t>(block.starts[slice + 1] - first, kMostFetched);
  prefetch_all(all.hashes + first, count * sizeof(uint64_t));
  if (all.seconds != nullptr) prefetch_all(all.seconds + first, count * sizeof(uint64_t));
  if (all.outcomes != nullptr) prefetch_all(all.outcomes + first, count);
}

}  // namespace bloomline::exact
