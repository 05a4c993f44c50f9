// The keys that Java sends, as the library's `Keys`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "bloomline/keys.h"
#include "bloomline_spark_KeyColumn.h"

namespace bloomline::spark {

/// What a column's 64-bit words mean.
enum class Encoding : uint8_t {
  kNulls = bloomline_spark_KeyColumn_NULLS,
  kIntegers = bloomline_spark_KeyColumn_INTEGERS,
  kFloats = bloomline_spark_KeyColumn_FLOATS,  ///< A float's bits, in the low half.
  kDoubles = bloomline_spark_KeyColumn_DOUBLES,
  kDates = bloomline_spark_KeyColumn_DATES,  ///< Days.
  // Microseconds.
  kTimestamps = bloomline_spark_KeyColumn_TIMESTAMPS,
  kZonedTimestamps = bloomline_spark_KeyColumn_ZONED_TIMESTAMPS,
  kDurations = bloomline_spark_KeyColumn_DURATIONS,
  kTimesOfDay = bloomline_spark_KeyColumn_TIMES_OF_DAY,  ///< Nanoseconds.
  // These words locate bytes: the high half is their offset, and the low half their number.
  kDecimals = bloomline_spark_KeyColumn_DECIMALS,  ///< An unscaled integer, highest byte first.
  kText = bloomline_spark_KeyColumn_TEXT,
  kBinary = bloomline_spark_KeyColumn_BINARY,
};

struct ColumnLayout {
  Encoding encoding;
  int32_t scale;  ///< Of decimals.
};

/// The columns of a key.
using Layout = std::vector<ColumnLayout>;

/// From the numbers of `KeyColumn.layoutOf`. Throws `ArgumentError` if there are no columns.
Layout parse_layout(std::span<const int32_t> numbers);

/// Throws `KeyKindError` if a filter of type `held` refuses every key of this layout.
void check_layout(const Layout& layout, const KeyType& held);

/// A view of one column's words, and of the bytes that they point into for strings and decimals.
class EncodedColumn final : private Column {
 public:
  EncodedColumn(ColumnLayout layout, std::span<const int64_t> words, std::string_view bytes)
      : layout_(layout), words_(words), bytes_(bytes) {}

  /// A view of this object. No key is null, unless the column's type has nothing else.
  [[nodiscard]] Keys keys() const;

 private:
  [[nodiscard]] Declaration declaration() const override;
  void read(Rows rows, Values& values) const override;
  [[nodiscard]] std::string_view bytes_of(size_t row) const;

  ColumnLayout layout_;
  std::span<const int64_t> words_;
  std::string_view bytes_;
};

/// A view of the arrays of KeyBatch.java. For each column in turn, `words` has `capacity` values,
/// of which the first `size` are in use, and then a bitmap of those that are not null.
class KeyBatch {
 public:
  /// Throws `ArgumentError` if the sizes disagree.
  KeyBatch(const Layout& layout, std::span<const int64_t> words, size_t capacity, size_t size,
           std::string_view bytes);
  KeyBatch(const KeyBatch&) = delete;
  KeyBatch& operator=(const KeyBatch&) = delete;

  /// The number of `words` that such a batch has.
  static size_t word_count(const Layout& layout, size_t capacity) {
    return layout.size() * (capacity + (capacity + 63) / 64);
  }

  [[nodiscard]] Keys keys() const { return Keys::compound(keys_); }

 private:
  std::vector<EncodedColumn> columns_;
  std::vector<Keys> keys_;
};

}  // namespace bloomline::spark
