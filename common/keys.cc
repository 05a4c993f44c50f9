#include "bloomline/keys.h"

#include <algorithm>
#include <bit>

#include "bloomline/errors.h"
#include "bloomline/message.h"

namespace bloomline {
namespace {

// Returns the number of strings.
template <class Offset>
size_t check_offsets(std::span<const Offset> offsets, size_t byte_count) {
  if (offsets.empty()) return 0;
  // No early exit, so that the compiler can vectorise the loop.
  Offset descents = 0;
  for (size_t i = 1; i < offsets.size(); ++i) descents |= Offset{offsets[i] < offsets[i - 1]};
  if (descents != 0) {
    const auto where = std::ranges::is_sorted_until(offsets) - offsets.begin();
    throw ArgumentError(message("string offsets must ascend from 0 or more, but offset ", where,
                                " is less than the one before it"));
  }
  if (offsets.back() > byte_count) {
    throw ArgumentError(message("the last string offset is ", offsets.back(),
                                ", but there are only ", byte_count, " bytes"));
  }
  return offsets.size() - 1;
}

Declaration declared_times(Family family, std::chrono::nanoseconds unit) {
  if (family < Family::kTimestamps || family > Family::kTimesOfDay || unit.count() <= 0) {
    throw ArgumentError("times need one of the four families of time, and a unit above 0");
  }
  return {family};
}

}  // namespace

Keys Keys::checked_packed(std::span<const uint32_t> offsets, std::span<const char> bytes) {
  return {PackedStrings<uint32_t>{offsets.data(), bytes.data()},
          check_offsets(offsets, bytes.size()), kDeclaredBytes};
}

Keys Keys::checked_packed(std::span<const uint64_t> offsets, std::span<const char> bytes) {
  return {PackedStrings<uint64_t>{offsets.data(), bytes.data()},
          check_offsets(offsets, bytes.size()), kDeclaredBytes};
}

void check_validity_size(size_t key_count, size_t bitmap_bytes, size_t first_bit) {
  const size_t bits = bitmap_bytes * 8;
  if (first_bit > bits || key_count > bits - first_bit) {
    throw ArgumentError(message("the validity bitmap has ", bits, " bits, too few for ", key_count,
                                " keys from bit ", first_bit, " on"));
  }
}

Keys Keys::with_validity(std::span<const uint8_t> bitmap, size_t first_bit) const {
  if (columns().size() > 1)
    throw ArgumentError("give each column of a compound key its own bitmap");
  check_validity_size(size_, bitmap.size(), first_bit);
  Keys keys = *this;
  keys.validity_ = bitmap.data();
  keys.first_bit_ = first_bit;
  return keys;
}

Keys Keys::with_nat() const {
  Keys keys = *this;
  auto* ticks = std::get_if<Ticks<int64_t>>(&keys.data_);
  if (ticks == nullptr) throw ArgumentError("only times of 64 bits can have NaT");
  ticks->has_nat = keys.data_has_nulls_ = true;
  return keys;
}

Keys Keys::strings_as(Declaration declaration) const {
  if (!std::visit([]<class Layout>(const Layout& /*data*/) { return Strings<Layout>; }, data_)) {
    throw ArgumentError("only an array of strings can be stated to be text, binary or UUIDs");
  }
  Keys keys = *this;
  keys.declaration_ = declaration;
  return keys;
}

Keys Keys::times(Family family, std::span<const int64_t> counts, std::chrono::nanoseconds unit) {
  return {Ticks<int64_t>{counts.data(), unit.count()}, counts.size(), declared_times(family, unit)};
}

Keys Keys::times(Family family, std::span<const int32_t> counts, std::chrono::nanoseconds unit) {
  return {Ticks<int32_t>{counts.data(), unit.count()}, counts.size(), declared_times(family, unit)};
}

Keys Keys::compound(std::span<const Keys> columns) {
  if (columns.empty() || columns.size() > KeyType::kMostColumns) {
    throw ArgumentError(message("a key has 1 to ", KeyType::kMostColumns, " columns, but this has ",
                                columns.size()));
  }
  if (columns.size() == 1) return columns[0];
  for (const Keys& column : columns) {
    if (column.lacks_values() || column.columns().size() > 1) {
      throw ArgumentError("each part of a compound key must be one column of values");
    }
    if (column.size() != columns[0].size()) {
      throw ArgumentError(message("the columns of a compound key must have one size, but have ",
                                  columns[0].size(), " and ", column.size(), " rows"));
    }
  }
  Keys keys(Table{columns.data(), columns.size()}, columns[0].size(), {});
  keys.data_has_nulls_ = std::ranges::all_of(columns, &Keys::has_validity);
  return keys;
}

bool Keys::is_same_view(const Keys& other) const {
  if (data_.index() != other.data_.index() || size_ != other.size_ ||
      validity_ != other.validity_ || first_bit_ != other.first_bit_ ||
      declaration_ != other.declaration_) {
    return false;
  }
  return std::visit(
      [&]<class Layout>(const Layout& ours) {
        const auto& theirs = std::get<Layout>(other.data_);
        if constexpr (std::is_pointer_v<Layout>) {
          return ours == theirs;
        } else if constexpr (OneOf<Layout, PackedStrings<uint32_t>, PackedStrings<uint64_t>>) {
          return ours.offsets == theirs.offsets && ours.bytes == theirs.bytes;
        } else {
          return false;
        }
      },
      data_);
}

bool Keys::any_valid() const {
  for (size_t first = 0; first < size_; first += 64) {
    if (valid_bits(first, std::min<size_t>(64, size_ - first)) != 0) return true;
  }
  return false;
}

size_t Keys::count_validity() const {
  size_t count = 0;
  for (size_t first = 0; first < size_; first += 64) {
    const uint64_t valid = valid_bits(first, std::min<size_t>(64, size_ - first));
    count += valid == ~uint64_t{0} ? 64 : std::popcount(valid);  // That may be a call.
  }
  return count;
}

}  // namespace bloomline
