#include "exact/bitmap.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstring>

#include "exact/probes.h"

namespace bloomline::exact {
namespace {

// For each byte, its bits as eight bytes of 0 or 1.
constexpr auto kFlagsOfBits = [] {
  std::array<std::array<uint8_t, 8>, 256> table{};
  for (unsigned bits = 0; bits < table.size(); ++bits) {
    for (unsigned bit = 0; bit < 8; ++bit) table[bits][bit] = bits >> bit & 1;
  }
  return table;
}();

// The product has each of eight flags, which are 0 or 1, as one bit of its top byte.
uint8_t bits_of_flags(const uint8_t* flags) {
  uint64_t word = 0;
  std::memcpy(&word, flags, sizeof word);
  return word * 0x0102040810204080 >> 56;
}

void write_flags(const uint8_t* bits, Range rows, uint8_t* flags) {
  size_t row = rows.begin;
  for (; row + 8 <= rows.end; row += 8) std::memcpy(flags + row, &kFlagsOfBits[bits[row / 8]], 8);
  if (row < rows.end) std::memcpy(flags + row, &kFlagsOfBits[bits[row / 8]], rows.end - row);
}

}  // namespace

void Bitmap::invert() {
  for (uint64_t& word : words()) word = ~word;
  if (size_ % 64 != 0) words().back() &= (uint64_t{1} << size_ % 64) - 1;
}

Bitmap Bitmap::sample(size_t size, size_t count, size_t width) {
  Bitmap marks(size);
  const size_t step = std::max<size_t>(size / width / count, 1);
  for (size_t first = 0; (first + step) * width <= size; first += step) {
    const size_t start = (first + spec::mix(first + 1) % step) * width;
    marks.words()[start / 64] |= ~uint64_t{0} >> (64 - width) << start % 64;
  }
  return marks;
}

size_t Bitmap::count_in(Range rows) const {
  return probes().count_bits(words().subspan(rows.begin / 64, divide_up(rows.size(), 64)));
}

size_t Bitmap::deliver(Answers answers, const Crew& crew) const {
  constexpr size_t kTaskRows = size_t{2}
                               << 20;  // A huge page of flags, which one thread faults in.
  const double nanoseconds_per_row = answers.form == Answers::Form::kFlags ? 0.1 : 0.02;
  std::atomic<size_t> total = 0;
  const auto deliver_part = [&](size_t task) {
    const Range rows{task * kTaskRows, std::min((task + 1) * kTaskRows, size_)};
    total += count_in(rows);
    if (answers.form == Answers::Form::kFlags) write_flags(bytes().data(), rows, answers.bytes);
    if (answers.form == Answers::Form::kBitmap) {
      std::memcpy(answers.bytes + rows.begin / 8, &bytes()[rows.begin / 8],
                  divide_up(rows.size(), 8));
    }
  };
  Crew::run_to_end(divide_up(size_, kTaskRows), crew.threads_for(nanoseconds_per_row * size_),
                   deliver_part);
  return total;
}

BlockMarks::BlockMarks(Marks marks, Range block) : marks_(marks), block_(block) {
  if (marks_.bitmap != nullptr) std::memset(flags_, 0, divide_up(block.size(), 8) * 8);
}

void BlockMarks::mark(const Entries& entries, const uint16_t* rows) {
  if (marks_.bitmap == nullptr) return;
  const uint8_t* const outcomes = entries.outcomes;
  const uint8_t wanted = marks_.outcome;
  for (size_t i = 0, size = entries.size; i < size; ++i) {
    flags_[rows[i]] = outcomes[i] == wanted ? 1 : 0;
  }
}

void BlockMarks::mark_in_order(const Entries& entries, const uint16_t* rows) {
  if (marks_.bitmap == nullptr || entries.size == 0) return;
  if (size_t{rows[entries.size - 1]} - rows[0] >= entries.size) return mark(entries, rows);
  std::transform(entries.outcomes, entries.outcomes + entries.size, flags_ + rows[0],
                 [wanted = uint8_t{marks_.outcome}](uint8_t outcome) { return outcome == wanted; });
}

void BlockMarks::flush() {
  if (marks_.bitmap == nullptr) return;
  uint8_t* const bits = &marks_.bitmap->bytes()[block_.begin / 8];
  for (size_t i = 0, size = divide_up(block_.size(), 8); i < size; ++i) {
    bits[i] |= bits_of_flags(flags_ + 8 * i);
  }
}

}  // namespace bloomline::exact
