// Reads each number or time as three *fields* of 64 bits. Two values are equal if and only if all
// three of their fields are. packing.h then packs the fields into fewer words.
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
  kFormField,  ///< The value's `Form`. Values of `Form::kWide` cannot be compared by their fields.
  kHighField,  ///< For a decimal: (unscaled integer - signed word) / 2^64, so 0 if it fits.
  kFieldCount,
};

/// The value that `kFormField` or `kHighField` has for every `int64_t`.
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
