#include "exact/coded.h"

#include <algorithm>
#include <array>
#include <bit>
#include <functional>
#include <utility>
#include <variant>

#include "bloomline/parallel.h"

namespace bloomline::exact {
namespace {

// For fewer rows, the set-up here costs more than it saves.
constexpr size_t kLeastRows = 256;
// This way reads the codes twice, which pays only if the average code occurs this often.
constexpr size_t kLeastRowsPerCode = 2;
constexpr size_t kRunRows = 256;

using RowCodes = std::array<uint32_t, kRunRows>;

const Keys& values_of(const Keys& column) { return *std::get<Dictionary>(column.data()).values; }

// A row's codes are taken as the digits of one number, its *row code*. A column's digit is 0 for a
// null, and else one more than its code. So only a null key has the row code 0.
size_t digit_count(const Keys& column) { return values_of(column).size() + 1; }

// How many row codes there can be. It is a double, so that it cannot overflow.
double row_code_count(const Keys& chunk) {
  double count = 1;
  for (const Keys& column : chunk.columns()) count *= static_cast<double>(digit_count(column));
  return count;
}

// Writes a column's digits for up to `kRunRows` rows.
void read_digits(const Keys& column, Range rows, uint32_t* __restrict digits) {
  // The codes were checked, but another thread may change the caller's array. So clamp them.
  const auto last = static_cast<uint32_t>(values_of(column).size());
  std::visit(
      [&]<class Data>(const Data codes) {
        if constexpr (std::integral<Pointee<Data>>) {
          for (size_t i = 0; i < rows.size(); ++i) {
            digits[i] = std::min(static_cast<uint32_t>(codes[rows.begin + i]) + 1, last);
          }
        }
      },
      std::get<Dictionary>(column.data()).indices->data());
  for (size_t done = 0; column.has_validity() && done < rows.size(); done += 64) {
    const size_t count = std::min<size_t>(64, rows.size() - done);
    uint64_t nulls = ~column.valid_bits(rows.begin + done, count) & ~uint64_t{0} >> (64 - count);
    for (; nulls != 0; nulls &= nulls - 1) digits[done + std::countr_zero(nulls)] = 0;
  }
}

// Calls `take(first_row, row_codes)` for runs of the rows, until that returns false.
template <class Take>
void read_row_codes(const Keys& chunk, Range rows, const Take& take) {
  RowCodes row_codes;
  RowCodes digits;
  for (size_t first = rows.begin; first < rows.end; first += kRunRows) {
    const Range run{first, std::min(first + kRunRows, rows.end)};
    read_digits(chunk.columns()[0], run, row_codes.data());
    for (const Keys& column : chunk.columns().subspan(1)) {
      read_digits(column, run, digits.data());
      const auto base = static_cast<uint32_t>(digit_count(column));
      for (size_t i = 0; i < run.size(); ++i) row_codes[i] = row_codes[i] * base + digits[i];
    }
    if (!take(first, std::span<const uint32_t>(row_codes.data(), run.size()))) return;
  }
}

// The chunks at the start of `chunks` that are known to have the same dictionaries.
std::span<const Keys> first_group(std::span<const Keys> chunks) {
  const auto differs = [&](const Keys& chunk) {
    return !std::ranges::equal(chunk.columns(), chunks[0].columns(), &Keys::is_same_view, values_of,
                               values_of);
  };
  return {chunks.begin(), std::find_if(chunks.begin() + 1, chunks.end(), differs)};
}

// Writes 1 for each key that is not null, and 0 for the others. Returns the number of 1s.
size_t flag_valid_keys(const Keys& chunk, uint8_t* flags) {
  std::fill_n(flags, chunk.size(), 1);
  size_t valid = chunk.size();
  for (size_t first = 0; chunk.has_validity() && first < chunk.size(); first += 64) {
    const size_t count = std::min<size_t>(64, chunk.size() - first);
    uint64_t nulls = ~chunk.valid_bits(first, count) & ~uint64_t{0} >> (64 - count);
    for (; nulls != 0; nulls &= nulls - 1, --valid) flags[first + std::countr_zero(nulls)] = 0;
  }
  return valid;
}

// Writes each code's entry of the table, and returns their sum.
size_t look_up(std::span<const uint32_t> codes, const uint8_t* table, uint8_t* flags) {
  size_t sum = 0;
  for (const uint32_t code : codes) sum += * flags++ = table[code];
  return sum;
}

}  // namespace

bool FirstRows::can_speed_up(const Chunks& chunks, const KeyOptions& key_options) {
  if (chunks.size() < kLeastRows) return false;
  // Each column must have one family in all chunks. A NaN that meets another family, such as text
  // or UUIDs, becomes a null, and the validity bitmaps that are read here would not show that.
  const auto is_alike = [&](const Keys& column, const Keys& in_first_chunk) {
    const Family family = column.declaration().family;
    return std::holds_alternative<Dictionary>(column.data()) &&
           family == in_first_chunk.declaration().family &&
           (family != Family::kNumbers || key_options.key_type.empty());
  };
  for (const Keys& chunk : chunks.each()) {
    if (!std::ranges::equal(chunk.columns(), chunks.each()[0].columns(), is_alike)) return false;
  }
  double codes = 0;
  for (auto left = chunks.each(); !left.empty(); left = left.subspan(first_group(left).size())) {
    codes += row_code_count(left[0]);
  }
  return codes <=
         static_cast<double>(std::min<size_t>(chunks.size() / kLeastRowsPerCode, INT32_MAX));
}

FirstRows::FirstRows(const Chunks& chunks) {
  size_t first_row = 0;
  for (std::span left = chunks.each(); !left.empty();) {
    Group& group = groups_.emplace_back(Group{first_group(left)});
    find_first_rows(group, first_row);
    add_columns(group);
    keys_.push_back(Keys::compound(group.columns));
    first_row += Chunks(group.chunks).size();
    left = left.subspan(group.chunks.size());
  }
}

void FirstRows::find_first_rows(Group& group, size_t first_row) {
  std::vector<uint8_t> is_unseen(static_cast<size_t>(row_code_count(group.chunks[0])), 1);
  is_unseen[0] = 0;
  for (const Keys& chunk : group.chunks) {
    read_row_codes(chunk, {0, chunk.size()}, [&](size_t first, std::span<const uint32_t> codes) {
      // Where there are many codes, a branch on each row would often be mispredicted.
      std::array<uint16_t, kRunRows> found;
      uint8_t* const unseen = is_unseen.data();
      size_t count = 0;
      for (size_t i = 0; i < codes.size(); ++i) {
        found[count] = i;
        count += unseen[codes[i]];
      }
      for (const size_t i : std::span(found).first(count)) {
        if (std::exchange(unseen[codes[i]], 0) == 0) continue;
        group.row_codes.push_back(codes[i]);
        rows_.push_back(first_row + first + i);
      }
      return group.row_codes.size() + 1 < is_unseen.size();
    });
    first_row += chunk.size();
  }
}

void FirstRows::add_columns(Group& group) {
  const std::span columns = group.chunks[0].columns();
  std::vector<uint32_t> rest = group.row_codes;
  for (size_t number = columns.size(); number-- > 0;) {
    Indices& indices = indices_.emplace_back();
    indices.codes.resize(rest.size());
    const auto base = static_cast<uint32_t>(digit_count(columns[number]));
    for (size_t i = 0; i < rest.size(); ++i) {
      const uint32_t earlier = number > 0 ? rest[i] / base : 0;  // One column needs no division.
      indices.codes[i] = rest[i] - earlier * base - 1;
      rest[i] = earlier;
    }
    indices.keys = indices.codes;
    if (std::ranges::count(indices.codes, UINT32_MAX) > 0) {
      indices.validity.resize(divide_up(rest.size(), 8));
      for (size_t i = 0; i < rest.size(); ++i) {
        indices.validity[i / 8] |= (indices.codes[i] != UINT32_MAX ? 1 : 0) << i % 8;
      }
      indices.keys = indices.keys.with_validity(indices.validity);
    }
    group.columns.insert(group.columns.begin(),
                         Keys::dictionary(indices.keys, values_of(columns[number])));
  }
}

bool FirstRows::are_distinct() const {
  const auto ascends = [](const Keys& column) {
    const Keys& values = values_of(column);
    const auto* first = std::get_if<const int64_t*>(&values.data());
    if (first == nullptr) return false;
    const std::span all(*first, values.size());
    return std::ranges::adjacent_find(all, std::greater_equal()) == all.end();
  };
  return groups_.size() == 1 && std::ranges::all_of(groups_[0].columns, ascends);
}

size_t FirstRows::spread_repeats(std::span<const uint8_t> repeats, uint8_t* flags) const {
  uint8_t* next = flags;
  size_t total = 0;
  for (const Group& group : groups_) {
    for (const Keys& chunk : group.chunks) {
      total += flag_valid_keys(chunk, std::exchange(next, next + chunk.size()));
    }
  }
  for (size_t i = 0; i < rows_.size(); ++i) {
    flags[rows_[i]] = repeats[i];
    total -= 1 - repeats[i];
  }
  return total;
}

size_t FirstRows::spread_hits(std::span<const uint8_t> hits, bool invert, uint8_t* flags,
                              unsigned thread_limit) const {
  constexpr size_t kRowCost = 16;  // One row takes as long as reading this many bytes of memory.
  size_t total = 0;
  for (const Group& group : groups_) {
    std::vector<uint8_t> table(static_cast<size_t>(row_code_count(group.chunks[0])));
    table[0] = invert ? 1 : 0;
    for (size_t i = 0; i < group.row_codes.size(); ++i) table[group.row_codes[i]] = hits[i];
    hits = hits.subspan(group.row_codes.size());
    for (const Keys& chunk : group.chunks) {
      total += sum_pass(chunk.size(), kRowCost, thread_limit, [&](Range rows) {
        size_t sum = 0;
        read_row_codes(chunk, rows, [&](size_t first, std::span<const uint32_t> codes) {
          sum += look_up(codes, table.data(), flags + first);
          return true;
        });
        return sum;
      });
      flags += chunk.size();
    }
  }
  return total;
}

}  // namespace bloomline::exact
