#include "exact/bitmap.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>

#include "bloomline/spread_bits.h"
#include "exact/probes.h"

namespace bloomline::exact {

void Bitmap::invert() {
  for (uint64_t& word : words()) word = ~word;
  if (size_ % 64 != 0) words().back() &= (uint64_t{1} << size_ % 64) - 1;
}

void Bitmap::set(size_t first, std::span<const uint16_t> rows) {
  static constexpr std::array<uint8_t, kMostProbed> kAllAbsent{};
  Marks{this, kAbsent}.mark(first, rows.data(), std::span(kAllAbsent).first(rows.size()));
}

size_t Bitmap::count_in(Range rows) const {
  return probes().count_bits(words().subspan(rows.begin / 64, divide_up(rows.size(), 64)));
}

size_t Bitmap::deliver(Answers answers, const Crew& crew) const {
  // Each task writes one huge page of flags, so no two threads wait for the same new page.
  constexpr size_t kTaskRows = size_t{2} << 20;
  const double nanoseconds_per_row = answers.form == Answers::Form::kFlags ? 0.1 : 0.02;
  std::atomic<size_t> total = 0;
  const auto deliver_part = [&](size_t task) {
    const Range rows{task * kTaskRows, std::min((task + 1) * kTaskRows, size_)};
    total += count_in(rows);
    if (answers.form == Answers::Form::kFlags) {
      spread_bits(&bytes()[rows.begin / 8], {answers.bytes + rows.begin, rows.size()});
    }
    if (answers.form == Answers::Form::kBitmap) {
      std::memcpy(answers.bytes + rows.begin / 8, &bytes()[rows.begin / 8],
                  divide_up(rows.size(), 8));
    }
  };
  Crew::run_to_end(divide_up(size_, kTaskRows), crew.threads_for(nanoseconds_per_row * size_),
                   deliver_part);
  return total;
}

void Marks::mark(size_t block_start, const uint16_t* rows,
                 std::span<const uint8_t> outcomes) const {
  if (bitmap == nullptr || outcomes.empty()) return;
  const size_t first = rows[0];
  const size_t row_count = rows[outcomes.size() - 1] - first + 1;
  // If some rows have no outcome, first give every row a byte. That is quicker than setting the
  // bits one by one.
  std::array<uint8_t, kMostBlockRows> by_row;
  if (row_count > outcomes.size()) {
    std::fill_n(by_row.begin(), row_count, kUnsettled);
    for (size_t i = 0; i < outcomes.size(); ++i) by_row[rows[i] - first] = outcomes[i];
    outcomes = {by_row.data(), row_count};
  }
  probes().set_bits(outcomes, outcome, bitmap->words().data(), block_start + first);
}

}  // namespace bloomline::exact
