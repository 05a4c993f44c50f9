#include "exact/table.h"

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "bloomline/errors.h"
#include "bloomline/key_encoder.h"
#include "bloomline/parallel.h"
#include "exact/crew.h"
#include "exact/tuning.h"

namespace bloomline::exact {
namespace {

struct Entry {
  uint64_t hash;
  uint64_t second;
};

// Moves the keys of some cache lines to their places in a larger or smaller table. The keys are
// distinct, so it only counts how full each new line is, which is much faster than searching it.
template <size_t kSlots>
class Mover {
 public:
  explicit Mover(std::span<Line> to) : to_(to), fills_(to.size()) {}

  // Writes only to the cache lines of `own`, and returns the keys that must go elsewhere.
  std::vector<Entry> move(std::span<const Line> from, Range own) const {
    constexpr size_t kLinesAtOnce = 32;
    std::vector<Entry> strays;
    std::array<Entry, kLinesAtOnce * kSlots> entries;
    for (size_t first = 0; first < from.size(); first += kLinesAtOnce) {
      size_t count = 0;
      for (const Line& line : from.subspan(first, std::min(kLinesAtOnce, from.size() - first))) {
        for (size_t i = 0; i < kSlots; ++i) {
          entries[count] = {line.words[i], kHasSeconds ? line.words[kSecondWord + i] : 0};
          count += line.words[i] != 0 ? 1 : 0;
        }
      }
      const std::span<Line> to = to_;
      uint8_t* const fills = fills_.as<uint8_t>().data();
      for (const Entry& entry : std::span(entries).first(count)) {
        size_t line = home_of(entry.hash, to.size());
        while (line - own.begin < own.size() && fills[line] == kSlots) ++line;
        if (line - own.begin < own.size()) [[likely]] {
          put(entry, to[line], fills[line]++);
        } else {
          strays.push_back(entry);
        }
      }
    }
    return strays;
  }

  void move_stray(const Entry& entry) const {
    const std::span fills = fills_.as<uint8_t>();
    size_t line = home_of(entry.hash, to_.size());
    while (fills[line] == kSlots) line = (line + 1) % to_.size();
    put(entry, to_[line], fills[line]++);
  }

 private:
  static constexpr bool kHasSeconds = kSlots < kWordsPerLine;

  static void put(const Entry& entry, Line& line, size_t slot) {
    line.words[slot] = entry.hash;
    if (kHasSeconds) line.words[kSecondWord + slot] = entry.second;
  }

  std::span<Line> to_;
  Memory fills_;
};

template <size_t kSlots>
void move_keys(std::span<const Line> from, std::span<Line> to, Crew& crew) {
  constexpr double kNanosecondsPerLine = 6;
  const unsigned threads = crew.threads_for(kNanosecondsPerLine * (from.size() + to.size()));
  const size_t slices = std::min({from.size(), to.size(), kMostSlices});
  const size_t from_lines = from.size() / slices;
  const size_t to_lines = to.size() / slices;
  const Mover<kSlots> mover(to);
  std::vector<std::vector<Entry>> strays(slices);
  crew.run(slices, threads, [&](size_t slice, unsigned /*worker*/) {
    strays[slice] = mover.move(from.subspan(slice * from_lines, from_lines),
                               {slice * to_lines, (slice + 1) * to_lines});
  });
  for (const std::vector<Entry>& entries : strays) {
    for (const Entry& entry : entries) mover.move_stray(entry);
  }
}

// A search reads a cache line before it writes it, and for a new huge page some kernels then split
// it into small pages. So each page is written once first.
void claim_pages(std::span<Line> lines, Crew& crew) {
  constexpr size_t kLinesPerPage = (size_t{2} << 20) / sizeof(Line);
  constexpr double kNanosecondsPerLine = 2;
  crew.run(divide_up(lines.size(), kLinesPerPage),
           crew.threads_for(kNanosecondsPerLine * lines.size()),
           [&](size_t page, unsigned /*worker*/) { lines[page * kLinesPerPage].words[0] = 0; });
}

}  // namespace

void throw_too_long(size_t length) {
  throw ArgumentError("a key has " + std::to_string(length) + " bytes, but the most is " +
                      std::to_string(kMostKeyBytes) + "; use a digest of it as the key");
}

size_t lines_for(size_t keys, Slot slot) {
  const size_t least = divide_up(2 * keys, slots_per_line(slot));
  if (least > kMostLines) throw MemoryError("cannot allocate a table of over 256 GiB");
  return least < kMostSlices ? std::bit_ceil(least) : divide_up(least, kMostSlices) * kMostSlices;
}

Table::Table(const Table& other)
    : slot_(other.slot_), memory_(other.size_bytes()), size_(other.size_) {
  std::ranges::copy(other.lines(), lines().begin());
}

void Table::resize(size_t line_count, Crew& crew) {
  Memory memory(line_count * sizeof(Line));
  claim_pages(memory.as<Line>(), crew);
  if (size_ > 0) {
    (slot_ == Slot::kWord ? move_keys<8> : move_keys<4>)(lines(), memory.as<Line>(), crew);
  }
  memory_ = std::move(memory);
}

void Table::make_room(size_t more, size_t expected, size_t least_lines, Crew& crew) {
  if (size_ + more <= capacity() && lines().size() >= least_lines) return;
  // Growing by half at least keeps the time for many small batches linear.
  const size_t keys = std::max({size_ + more, expected, size_ + size_ / 2});
  resize(std::max(lines_for(keys), least_lines), crew);
}

Search Table::search() const {
  return {.slot = slot_, .lines = lines(), .prefetches = size_bytes() > level2_bytes()};
}

}  // namespace bloomline::exact
