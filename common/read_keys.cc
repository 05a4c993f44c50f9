// Reading the rows of `Keys`, in whichever layout: their values, and which of them are null.
#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <limits>

#include "bloomline/errors.h"
#include "bloomline/keys.h"
#include "bloomline/message.h"

namespace bloomline {
namespace {

using Picks = std::array<uint64_t, Values::kMost>;

uint64_t read_bitmap(const uint8_t* bitmap, size_t first, size_t count) {
  const uint8_t* bytes = bitmap + first / 8;
  const size_t skip = first % 8;
  const size_t byte_count = (skip + count + 7) / 8;  // Up to 9, and none past them may be read.
  uint64_t bits = 0;
  if (byte_count < 8) {
    std::memcpy(&bits, bytes, byte_count);
  } else {
    std::memcpy(&bits, bytes, 8);
  }
  return byte_count <= 8 ? bits >> skip : bits >> skip | uint64_t{bytes[8]} << (64 - skip);
}

// Calls `use(indices)` with the array behind a dictionary's indices.
template <class Use>
void with_indices(const Keys& indices, const Use& use) {
  std::visit(
      [&]<class Data>(const Data& data) {
        if constexpr (std::integral<Pointee<Data>>) {
          use(data);
        } else {
          throw ArgumentError("the indices of a dictionary must be an array of integers");
        }
      },
      indices.data());
}

// A negative index is meant to come out huge.
template <std::integral Index>
uint64_t as_row(Index index) {
  return spec::canonical(index);
}

// `numbers` is the array behind `indices`. The index of a null may be anything.
template <std::integral Index>
void check_indices(const Keys& indices, const Index* numbers, size_t value_count) {
  // As unsigned numbers of their own width, indices are compared a vector at a time.
  using Unsigned = std::make_unsigned_t<Index>;
  const auto last =
      static_cast<Unsigned>(std::min<uint64_t>(value_count - 1, std::numeric_limits<Index>::max()));
  for (size_t first = 0; first < indices.size(); first += 64) {
    const size_t count = std::min<size_t>(64, indices.size() - first);
    Unsigned too_large = value_count == 0 ? 1 : 0;
    for (size_t i = 0; i < count; ++i)
      too_large |= static_cast<Unsigned>(numbers[first + i]) > last;
    if (too_large == 0) continue;
    for (uint64_t left = indices.valid_bits(first, count); left != 0; left &= left - 1) {
      const size_t row = first + std::countr_zero(left);
      if (as_row(numbers[row]) < value_count) continue;
      throw ArgumentError(message("the dictionary has ", value_count, " values, but row ", row,
                                  " has index ", +numbers[row]));
    }
  }
}

// These give the validity bits that a layout has of its own, besides any bitmap.

uint64_t own_validity(const auto& /*data*/, size_t /*first*/, size_t /*count*/) {
  return ~uint64_t{0};
}

uint64_t own_validity(const Nulls& /*data*/, size_t /*first*/, size_t /*count*/) { return 0; }

// NaT's upper half is 0x80000000, as next to no other half is. Halves can be compared a vector at a
// time on any processor, which whole words cannot.
bool may_have_nat(const int64_t* counts, size_t count) {
  const auto* bytes = reinterpret_cast<const char*>(counts);
  int32_t matches = 0;
#pragma GCC unroll 8
  for (size_t i = 0; i < 2 * count; ++i) {
    int32_t half = 0;
    std::memcpy(&half, bytes + i * sizeof half, sizeof half);
    matches |= half == INT32_MIN ? -1 : 0;
  }
  return matches != 0;
}

uint64_t own_validity(const Ticks<int64_t>& ticks, size_t first, size_t count) {
  const int64_t* counts = ticks.counts + first;
  if (!(count == 64 ? may_have_nat(counts, 64) : may_have_nat(counts, count))) return ~uint64_t{0};
  uint64_t valid = 0;
  for (size_t i = 0; i < count; ++i) valid |= uint64_t{counts[i] != INT64_MIN} << i;
  return valid;
}

uint64_t own_validity(const Table& table, size_t first, size_t count) {
  uint64_t valid = 0;
  for (const Keys& column : std::span(table.columns, table.column_count)) {
    valid |= column.valid_bits(first, count);
  }
  return valid;
}

uint64_t own_validity(const Dictionary& dictionary, size_t first, size_t count) {
  uint64_t valid = dictionary.indices->valid_bits(first, count);
  if (!dictionary.values->has_validity()) return valid;
  with_indices(*dictionary.indices, [&](const auto* indices) {
    for (uint64_t left = valid; left != 0; left &= left - 1) {
      const int i = std::countr_zero(left);
      valid ^= (1 - dictionary.values->valid_bits(as_row(indices[first + i]), 1)) << i;
    }
  });
  return valid;
}

Form form_of_strings(Declaration declaration) {
  if ((declaration.certain & trait::kTypedText) != 0) return Form::kText;
  return (declaration.possible & trait::kNonText) != 0 ? Form::kBinary : Form::kBytes;
}

// Rows are read in short runs, between which the processor stops prefetching by itself.
template <class T>
void prefetch_run(const T* first, size_t count) {
  for (size_t i = 0; i < count; i += sizeof(Line) / sizeof(T)) __builtin_prefetch(first + i);
}

template <Strings Data>
void read_strings(Data strings, Form form, Rows rows, Values& values) {
  // `Values::fill` would do, but takes twice as long over fields that all strings share.
  values.arena.clear();
  values.size = rows.count;
  values.form_bits = rows.count > 0 ? Values::bit_of(form) : 0;
  values.traits = 0;
  values.packed = {};
  std::fill_n(values.forms, rows.count, form);
  std::fill_n(values.words, rows.count, 0);
  if (rows.count == 0) return;
  if (rows.picks == nullptr) {
    if constexpr (std::is_pointer_v<Data>)
      prefetch_run(strings + rows.first + Values::kMost, rows.count);
    for (size_t i = 0; i < rows.count; ++i) values.bytes[i] = strings[rows.first + i];
  } else {
    for (size_t i = 0; i < rows.count; ++i) values.bytes[i] = strings[rows.picks[i]];
  }
  if (rows.picks == nullptr && !std::is_pointer_v<Data>) {
    values.packed = {values.bytes[0].begin(), values.bytes[rows.count - 1].end()};
  } else if (rows.picks != nullptr) {
    for (size_t i = 0; i < rows.count; ++i) __builtin_prefetch(values.bytes[i].data());
  }
}

// For rows that are not null.
void read_valid(const Keys& keys, Rows rows, Values& values) {
  std::visit(
      [&]<class Data>(const Data data) {
        if constexpr (Number<Pointee<Data>>) {
          values.fill(rows, [=](size_t row) { return Value::number(data[row]); });
        } else if constexpr (Strings<Data>) {
          read_strings(data, form_of_strings(keys.declaration()), rows, values);
        } else if constexpr (OneOf<Data, Ticks<int32_t>, Ticks<int64_t>>) {
          values.fill(rows, [&](size_t row) {
            return Value::time(__int128_t{data.counts[row]} * data.nanoseconds, values.arena);
          });
        } else if constexpr (std::same_as<Data, const Column*>) {
          data->read(rows, values);
        } else if constexpr (std::same_as<Data, Dictionary>) {
          Picks picks;
          with_indices(*data.indices, [&](const auto* indices) {
            for (size_t i = 0; i < rows.count; ++i) picks[i] = as_row(indices[rows[i]]);
          });
          read_valid(*data.values, {0, rows.count, picks.data()}, values);
        } else if constexpr (std::same_as<Data, Nulls>) {
          values.fill(rows, [](size_t /*row*/) { return Value(); });
        } else {
          throw ArgumentError(
              "this call needs one column of values, and cannot take hashes or a KeySource; for a "
              "layout of your own, implement Column");
        }
      },
      keys.data());
}

}  // namespace

void Keys::read(Rows rows, Values& values) const {
  if (!has_validity()) return read_valid(*this, rows, values);

  // The slot of a null may hold anything, so only the other rows are read, and then spread out.
  Picks picks;
  std::array<bool, Values::kMost> is_valid;
  size_t count = 0;
  uint64_t bits = 0;
  for (size_t i = 0; i < rows.count; ++i, bits >>= 1) {
    if (rows.picks != nullptr) {
      bits = valid_bits(rows[i], 1);
    } else if (i % 64 == 0) {
      bits = valid_bits(rows[i], std::min<size_t>(64, rows.count - i));
    }
    is_valid[i] = (bits & 1) != 0;
    picks[count] = rows[i];
    count += bits & 1;
  }
  if (count == rows.count) return read_valid(*this, rows, values);

  read_valid(*this, {0, count, picks.data()}, values);
  for (size_t end = rows.count; end > count; --end) {
    values.set(end - 1, is_valid[end - 1] ? values[--count] : Value());
  }
  values.size = rows.count;
  values.form_bits |= Values::bit_of(Form::kNull);
}

uint64_t Keys::read_validity(size_t first, size_t count) const {
  const uint64_t valid =
      has_bitmap() ? read_bitmap(validity_, first_bit_ + first, count) : ~uint64_t{0};
  if (!data_has_nulls_) return valid;
  if (const auto* ticks = std::get_if<Ticks<int64_t>>(&data_)) {  // The commonest, without a visit.
    return valid & own_validity(*ticks, first, count);
  }
  return valid &
         std::visit([&](const auto& data) { return own_validity(data, first, count); }, data_);
}

Keys Keys::dictionary(const Keys& indices, const Keys& values) {
  if (values.lacks_values() || values.columns().size() > 1) {
    throw ArgumentError("the values of a dictionary must be one column of values");
  }
  with_indices(indices,
               [&](const auto* numbers) { check_indices(indices, numbers, values.size()); });
  Keys keys(Dictionary{&indices, &values}, indices.size(), values.declaration());
  keys.data_has_nulls_ = indices.has_validity() || values.has_validity();
  return keys;
}

}  // namespace bloomline
