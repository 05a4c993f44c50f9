// A column of numbers or times as three *fields* of 64 bits, which are all equal if and only if the
// values are.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>

#include "exact/entry_reader.h"
#include "exact/input.h"

namespace bloomline::exact {

enum Field : uint8_t {
  kWordField,  ///< The value's word, or the low half of a decimal's unscaled integer.
  kFormField,  ///< The value's `Form`. The fields say nothing of one that is `Form::kWide`.
  kHighField,  ///< For a decimal: how many times 2^64 the word, taken as signed, falls short.
  kFieldCount,
};

/// What the last two fields are for any `int64_t`.
constexpr uint64_t usual_value_of(Field field) {
  return field == kFormField ? static_cast<uint64_t>(Form::kSigned) : 0;
}

/// Whether a column has nothing but decimals of one scale and at most 128 bits in all these inputs.
/// Then their unscaled integers can stand for them, and they need no dividing.
bool has_one_decimal_scale(std::initializer_list<const Input*> inputs, size_t column);

/// It takes tens of kilobytes, so keep one for many runs where that is possible.
class FieldReader {
 public:
  /// Each field of each row, or null for a field that has its usual value in all rows.
  using Fields = std::array<const uint64_t*, kFieldCount>;

  /// The result is good until the next call. `is_unscaled` is `has_one_decimal_scale`.
  Fields read(const Run& run, size_t column, bool is_unscaled);

 private:
  Fields read_unscaled(const Run& run, size_t column, FixedStrings unscaled);

  WordReader reader_;
  std::array<std::array<uint64_t, Values::kMost>, kFieldCount> fields_;
};

}  // namespace bloomline::exact
