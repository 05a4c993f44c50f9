#include "exact/coded.h"

#include <algorithm>
#include <bit>
#include <variant>

#include "bloomline/parallel.h"

namespace bloomline::exact {
namespace {

// For fewer rows, the set-up here costs more than it saves.
constexpr size_t kLeastRows = 256;
// With fewer rows for each value, too few rows are spared to repay two passes over the codes.
constexpr size_t kLeastRowsPerValue = 2;

const Keys& values_of(const Keys& chunk) { return *std::get<Dictionary>(chunk.data()).values; }

// Calls `use(codes)` with the array of a chunk's codes.
template <class Use>
void with_codes(const Keys& chunk, const Use& use) {
  std::visit(
      [&]<class Data>(const Data& data) {
        if constexpr (std::integral<Pointee<Data>>) use(data);
      },
      std::get<Dictionary>(chunk.data()).indices->data());
}

// The chunks at the start of `chunks` that are known to have the same dictionary.
std::span<const Keys> first_group(std::span<const Keys> chunks) {
  const auto differs = [&](const Keys& chunk) {
    return !values_of(chunk).is_same_view(values_of(chunks[0]));
  };
  return {chunks.begin(), std::find_if(chunks.begin() + 1, chunks.end(), differs)};
}

// Sets the flag of each null among some rows.
void flag_nulls(const Keys& chunk, Range rows, uint8_t flag, uint8_t* flags) {
  for (size_t first = rows.begin; chunk.has_validity() && first < rows.end; first += 64) {
    const size_t count = std::min<size_t>(64, rows.end - first);
    uint64_t nulls = ~chunk.valid_bits(first, count) & ~uint64_t{0} >> (64 - count);
    for (; nulls != 0; nulls &= nulls - 1) flags[first + std::countr_zero(nulls)] = flag;
  }
}

// The code of a null may be anything, and gets the last entry.
template <class Code>
void look_up(std::span<const Code> codes, std::span<const uint8_t> table, uint8_t* flags) {
  for (const Code code : codes) *flags++ = table[std::min(spec::canonical(code), table.size() - 1)];
}

size_t count_flags(std::span<const uint8_t> flags) {
  size_t total = 0;
  constexpr size_t kBlock = 240;  // Its sum fits a byte, so that a whole vector is added at once.
  for (size_t first = 0; first < flags.size(); first += kBlock) {
    uint8_t sum = 0;
    for (const uint8_t flag : flags.subspan(first, std::min(kBlock, flags.size() - first)))
      sum += flag;
    total += sum;
  }
  return total;
}

}  // namespace

bool FirstRows::suit(const Chunks& chunks, const KeyOptions& key_options) {
  if (chunks.size() < kLeastRows) return false;
  // Beside text, a column of NaN would count as nulls, though its bitmap does not say so.
  const Family family = chunks.each()[0].declaration().family;
  if (family == Family::kNumbers && !key_options.key_type.empty()) return false;
  const auto is_coded = [&](const Keys& chunk) {
    return std::holds_alternative<Dictionary>(chunk.data()) && chunk.declaration().family == family;
  };
  if (!std::ranges::all_of(chunks.each(), is_coded)) return false;
  size_t values = 0;
  for (std::span left = chunks.each(); !left.empty();
       left = left.subspan(first_group(left).size())) {
    values += values_of(left[0]).size();
  }
  return values <= std::min<size_t>(chunks.size() / kLeastRowsPerValue, UINT32_MAX);
}

FirstRows::FirstRows(const Chunks& chunks) {
  size_t first_row = 0;
  for (std::span left = chunks.each(); !left.empty();) {
    Group& group = groups_.emplace_back(Group{first_group(left)});
    find_codes(group, first_row);
    group.code_keys = group.codes;
    keys_.push_back(Keys::dictionary(group.code_keys, values_of(left[0])));
    first_row += Chunks(group.chunks).size();
    left = left.subspan(group.chunks.size());
  }
}

void FirstRows::find_codes(Group& group, size_t first_row) {
  const size_t value_count = values_of(group.chunks[0]).size();
  // The last entry is for the code of a null, which may be anything.
  std::vector<uint8_t> is_unseen(value_count + 1, 1);
  is_unseen.back() = 0;
  const auto search = [&, unseen = is_unseen.data()](const Keys& chunk, const auto* codes) {
    const auto code_at = [&](size_t row) {
      return std::min(spec::canonical(codes[row]), value_count);
    };
    for (size_t first = 0; first < chunk.size() && group.codes.size() < value_count; first += 64) {
      const size_t count = std::min<size_t>(64, chunk.size() - first);
      uint64_t candidates = 0;
      for (size_t i = count; i-- > 0;) candidates = 2 * candidates + unseen[code_at(first + i)];
      if (candidates != 0) candidates &= chunk.valid_bits(first, count);
      for (; candidates != 0; candidates &= candidates - 1) {
        const size_t row = first + std::countr_zero(candidates);
        const size_t code = code_at(row);
        if (unseen[code] == 0) continue;
        unseen[code] = 0;
        group.codes.push_back(code);
        rows_.push_back(first_row + row);
      }
    }
  };
  for (const Keys& chunk : group.chunks) {
    with_codes(chunk, [&](const auto* codes) { search(chunk, codes); });
    first_row += chunk.size();
  }
}

size_t FirstRows::spread_repeats(std::span<const uint8_t> repeats, uint8_t* flags) const {
  uint8_t* next = flags;
  size_t valid = 0;
  for (const Group& group : groups_) {
    for (const Keys& chunk : group.chunks) {
      std::fill_n(next, chunk.size(), 1);
      flag_nulls(chunk, {0, chunk.size()}, 0, next);
      valid += chunk.valid_count();
      next += chunk.size();
    }
  }
  for (size_t i = 0; i < rows_.size(); ++i) flags[rows_[i]] = repeats[i];
  return valid - rows_.size() + count_flags(repeats);
}

size_t FirstRows::spread_hits(std::span<const uint8_t> hits, bool invert, uint8_t* flags,
                              unsigned thread_limit) const {
  constexpr size_t kRowCost = 16;  // In the bytes that a pass at memory speed reads meanwhile.
  const uint8_t null_flag = invert ? 1 : 0;
  size_t total = 0;
  for (const Group& group : groups_) {
    const size_t value_count = values_of(group.chunks[0]).size();
    std::vector<uint8_t> flag_of_code(value_count + 1);
    for (size_t i = 0; i < group.codes.size(); ++i) flag_of_code[group.codes[i]] = hits[i];
    hits = hits.subspan(group.codes.size());
    for (const Keys& chunk : group.chunks) {
      total += sum_pass(chunk.size(), kRowCost, thread_limit, [&](Range rows) {
        with_codes(chunk, [&](const auto* codes) {
          look_up(std::span(codes + rows.begin, rows.size()), flag_of_code, flags + rows.begin);
        });
        flag_nulls(chunk, rows, null_flag, flags);
        return count_flags({flags + rows.begin, rows.size()});
      });
      flags += chunk.size();
    }
  }
  return total;
}

}  // namespace bloomline::exact
