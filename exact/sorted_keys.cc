#include "exact/sorted_keys.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "exact/tuning.h"

namespace bloomline::exact {
namespace {

constexpr size_t whole_lines(size_t bytes) { return divide_up(bytes, sizeof(Line)) * sizeof(Line); }

// Calls `visit(rows, keys)` for each part, where `keys` is the most that its rows can have.
template <class Visit>
void for_each_part(const Pass& pass, Range rows, const Visit& visit) {
  // More parts even out the threads' load, but each part wastes half a bucket for every slice.
  constexpr size_t kPartsPerThread = 4;
  constexpr size_t kMostBlocksOfKeys = 32;
  const Selection& selection = pass.selection();
  const size_t keys = selection.count_in(rows);
  const unsigned threads = pass.threads_for(keys);
  const size_t most_keys = kMostBlocksOfKeys * tuning().block_rows;
  const size_t parts =
      std::max(divide_up(keys, most_keys), threads > 1 ? kPartsPerThread * threads : 1);
  // The limit lets `Buckets` count in 32 bits, even if all the selected rows lie together.
  constexpr size_t kMostRows = size_t{1} << 30;
  const size_t part_rows = std::min(
      divide_up(rows.size(), parts * tuning().block_rows) * tuning().block_rows, kMostRows);
  for (size_t first = rows.begin; first < rows.end; first += part_rows) {
    const Range part{first, std::min(first + part_rows, rows.end)};
    visit(part, selection.count_in(part));
  }
}

// Marks the keys that the table has, and drops them from the entries and their rows.
Entries drop_known(const Table& table, Entries entries, uint16_t* rows, Marks marks,
                   size_t block_start) {
  std::array<uint64_t*, kMostProbed> places;
  probes().settle(table.search(), entries, places.data());
  marks.mark(block_start, rows, {entries.outcomes, entries.size});
  if (std::memchr(entries.outcomes, kAbsent, entries.size) == nullptr) return entries.part(0, 0);
  size_t kept = 0;
  for (size_t i = 0; i < entries.size; ++i) {
    entries.hashes[kept] = entries.hashes[i];
    if (entries.seconds != nullptr) entries.seconds[kept] = entries.seconds[i];
    rows[kept] = rows[i];
    kept += entries.outcomes[i] == kAbsent ? 1 : 0;
  }
  return entries.part(0, kept);
}

// For each of 64 rows, takes the next outcome of that row's slice. Returns the outcomes as bits.
uint64_t take_64_outcomes(const uint8_t* slices, std::span<const uint8_t*> next_outcomes) {
  static_assert(kAbsent == 0 && kPresent == 1, "an outcome is used as a bit");
  if (slices[0] == slices[63] && std::equal(slices + 1, slices + 64, slices)) {
    uint64_t bits = 0;
    probes().set_bits({next_outcomes[slices[0]], 64}, kPresent, &bits, 0);
    next_outcomes[slices[0]] += 64;
    return bits;
  }
  uint64_t bits = 0;
#pragma GCC unroll 64
  for (size_t i = 0; i < 64; ++i) bits |= uint64_t{*next_outcomes[slices[i]]++} << i;
  return bits;
}

}  // namespace

unsigned slice_bits_for(size_t line_count, unsigned threads) {
  // A slice gets only a quarter of the L2 cache, since the keys pass through that cache too.
  const size_t slice_lines = level2_bytes() / 4 / sizeof(Line);
  const size_t slices =
      std::max<size_t>(divide_up(line_count, slice_lines), threads > 1 ? 8 * threads : 1);
  return std::countr_zero(std::bit_ceil(std::min(slices, kMostSlices)));
}

size_t SortedKeys::bytes_for(const Pass& pass, const Plan& plan) {
  size_t bytes = 0;
  for_each_part(pass, plan.rows, [&](Range /*rows*/, size_t keys) {
    bytes += Buckets::bytes_for(keys, pass.slot(), size_t{1} << plan.slice_bits);
    if (plan.has_outcomes) bytes += 2 * whole_lines(keys);  // A key's slice, and its outcome.
  });
  return bytes;
}

SortedKeys::SortedKeys(Pass& pass, const Plan& plan, std::span<std::byte> memory)
    : pass_(pass), plan_(plan) {
  const auto take = [&](size_t bytes) {
    return std::exchange(memory, memory.subspan(bytes)).first(bytes);
  };
  for_each_part(pass, plan.rows, [&](Range rows, size_t keys) {
    const std::span buckets = take(Buckets::bytes_for(keys, pass.slot(), slice_count()));
    const std::span slices = take(plan.has_outcomes ? whole_lines(keys) : 0);
    parts_.push_back({rows, Buckets(buckets, pass.slot(), slice_count()), Bitmap(0),
                      reinterpret_cast<uint8_t*>(slices.data())});
  });
  outcomes_ = reinterpret_cast<uint8_t*>(memory.data());

  pass.run(parts_.size(), pass.threads_for(pass.selection().count_in(plan.rows)),
           [&](size_t part, EntryReader& reader) { sort(parts_[part], reader); });
  place_outcomes();
}

size_t SortedKeys::string_bytes() const {
  size_t bytes = 0;
  for (const Part& part : parts_) bytes += part.string_bytes;
  return bytes;
}

void SortedKeys::sort(Part& part, EntryReader& reader) const {
  const Probes& simd = probes();
  std::array<uint8_t, kMostProbed> reused_slices;
  uint8_t* slices = plan_.has_outcomes ? part.slices : reused_slices.data();
  if (plan_.has_outcomes) part.sorted_rows = Bitmap(part.rows.size());
  reader.for_each_run(part.rows, pass_.crew(), [&](Entries run, size_t block_start) {
    if (plan_.known != nullptr) {
      run = drop_known(*plan_.known, run, reader.rows(), plan_.known_marks, block_start);
    }
    simd.find_slices({run.hashes, run.size}, plan_.slice_bits, slices);
    part.buckets.add(run, slices);
    if (pass_.slot() == Slot::kString) part.string_bytes += run.string_bytes();
    if (!plan_.has_outcomes) return;
    part.sorted_rows.set(block_start - part.rows.begin, {reader.rows(), run.size});
    slices += run.size;
    prefetch_all(slices, kMostProbed);
  });
  part.buckets.seal();
}

void SortedKeys::place_outcomes() {
  size_t keys = 0;
  for (size_t slice = 0; slice < slice_count(); ++slice) {
    for (Part& part : parts_) {
      if (plan_.has_outcomes) part.outcomes[slice] = outcomes_ + keys;
      keys += part.buckets.size_of(slice);
    }
    slice_starts_[slice + 1] = keys;
  }
}

// Returns the words of the cursor's bucket, and moves on. There are none only past the last.
std::span<const uint64_t> SortedKeys::take_bucket(Cursor& cursor) const {
  for (; cursor.part < parts_.size(); ++cursor.part, cursor.bucket = 0) {
    if (cursor.bucket == 0 && cursor.part + 1 < parts_.size()) {
      parts_[cursor.part + 1].buckets.prefetch_list(cursor.slice);
    }
    const std::span words = parts_[cursor.part].buckets.bucket(cursor.slice, cursor.bucket++);
    if (!words.empty()) return words;
  }
  return {};
}

SortedKeys::Reading SortedKeys::start_reading(size_t slice) const {
  constexpr size_t kBucketsAhead = 4;
  Reading reading{{slice}, {slice}};
  for (size_t i = 0; i < kBucketsAhead; ++i) take_bucket(reading.ahead);
  return reading;
}

// Copies the keys of the next few buckets to `room`, and returns their number.
size_t SortedKeys::gather(Reading& reading, const Entries& room) const {
  const Probes& simd = probes();
  const size_t most_before = kMostProbed - tuning().bucket_keys;
  size_t count = 0;
  while (count <= most_before) {
    const std::span words = take_bucket(reading.next);
    if (words.empty()) break;
    const std::span later = take_bucket(reading.ahead);
    prefetch_all(later.data(), later.size_bytes());
    const size_t keys = room.seconds != nullptr ? words.size() / 2 : words.size();
    simd.unpack(words.data(), room.part(count, keys));
    count += keys;
  }
  if (plan_.has_outcomes) prefetch_all(room.outcomes, count);
  return count;
}

void SortedKeys::mark(Marks marks) const {
  if (marks.bitmap == nullptr || size() == 0) return;
  Crew::run_to_end(parts_.size(), pass_.crew().threads_for(0.5 * size()),
                   [&](size_t part) { mark(parts_[part], marks); });
}

void SortedKeys::mark(const Part& part, Marks marks) const {
  const uint64_t flip = marks.outcome == kPresent ? 0 : ~uint64_t{0};
  const std::span sorted_rows = part.sorted_rows.words();
  const std::span marked = marks.bitmap->words().subspan(part.rows.begin / 64);
  const size_t last_slice = slice_count() - 1;
  auto outcomes = part.outcomes;
  const uint8_t* slices = part.slices;
  for (size_t word = 0; word < sorted_rows.size(); ++word) {
    // Prefetch for two slices at each step, in rotation. Each slice then gets its turn before it
    // needs its next cache line.
    prefetch(outcomes[2 * word & last_slice], sizeof(Line));
    prefetch(outcomes[(2 * word + 1) & last_slice], sizeof(Line));
    prefetch(slices, 8 * sizeof(Line));
    uint64_t present = 0;
    if (sorted_rows[word] == ~uint64_t{0}) {
      present = take_64_outcomes(slices, outcomes);
      slices += 64;
    } else {
      for (uint64_t left = sorted_rows[word]; left != 0; left &= left - 1) {
        present |= uint64_t{*outcomes[*slices++]++} << std::countr_zero(left);
      }
    }
    marked[word] |= (present ^ flip) & sorted_rows[word];
  }
}

}  // namespace bloomline::exact
