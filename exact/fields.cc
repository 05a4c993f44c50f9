#include "exact/fields.h"

#include <algorithm>
#include <cstring>
#include <optional>
#include <variant>

#include "bloomline/decimal_column.h"

namespace bloomline::exact {
namespace {

// Null unless the column is of decimals that have 32, 64 or 128 bits.
const DecimalColumn* as_decimals(const Keys& keys) {
  const auto* const* column = std::get_if<const Column*>(&keys.data());
  const auto* decimals = column != nullptr ? dynamic_cast<const DecimalColumn*>(*column) : nullptr;
  const size_t width = decimals != nullptr ? decimals->unscaled().width : 0;
  return width == 4 || width == 8 || width == 16 ? decimals : nullptr;
}

// Splits each decimal into its `kWordField` and its `kHighField`. Returns whether any high field is
// not 0.
template <class Integer>
bool split(const char* integers, Rows rows, uint64_t* __restrict words,
           uint64_t* __restrict highs) {
  if (rows.picks == nullptr) {
    prefetch_later_rows(integers + rows.first * sizeof(Integer), rows.count * sizeof(Integer));
  }
  uint64_t any_high = 0;
  for (size_t i = 0; i < rows.count; ++i) {
    Integer integer = 0;
    std::memcpy(&integer, integers + rows[i] * sizeof integer, sizeof integer);
    words[i] = static_cast<uint64_t>(integer);
    highs[i] = static_cast<uint64_t>(__int128_t{integer} >> 64) + (words[i] >> 63);
    any_high |= highs[i];
  }
  return any_high != 0;
}

}  // namespace

bool has_one_decimal_scale(std::initializer_list<const Input*> inputs, size_t column) {
  std::optional<int32_t> scale;
  for (const Input* input : inputs) {
    for (const Input::Chunk& chunk : input->chunks()) {
      if (!chunk.batch->keys().any_valid()) continue;
      const Keys& keys = chunk.batch->columns()[column];
      if (!keys.any_valid()) continue;
      const DecimalColumn* const decimals = as_decimals(keys);
      if (decimals == nullptr || (scale && *scale != decimals->scale())) return false;
      scale = decimals->scale();
    }
  }
  return scale.has_value();
}

FieldReader::Fields FieldReader::read(const Run& run, size_t column, bool is_unscaled) {
  if (const auto* decimals = is_unscaled ? as_decimals(run.batch->columns()[column]) : nullptr) {
    return read_unscaled(run, column, decimals->unscaled());
  }
  if (const uint64_t* words = reader_.read(run, column)) return {words};
  const Values& values = reader_.values();
  std::transform(values.forms, values.forms + run.rows.count, fields_[kFormField].begin(),
                 [](Form form) { return static_cast<uint64_t>(form); });
  return {values.words, fields_[kFormField].data()};
}

FieldReader::Fields FieldReader::read_unscaled(const Run& run, size_t column,
                                               FixedStrings unscaled) {
  auto& [words, forms, highs] = fields_;
  const auto split_all = unscaled.width == 4   ? split<int32_t>
                         : unscaled.width == 8 ? split<int64_t>
                                               : split<__int128_t>;
  const bool has_highs = split_all(unscaled.bytes, run.rows, words.data(), highs.data());
  if (!run.may_have_nulls(column))
    return {words.data(), nullptr, has_highs ? highs.data() : nullptr};

  const Keys& keys = run.batch->columns()[column];
  for (size_t i = 0; i < run.rows.count; ++i) {
    const bool is_null = keys.valid_bits(run.rows[i], 1) == 0;
    forms[i] = static_cast<uint64_t>(is_null ? Form::kNull : Form::kSigned);
    if (is_null) words[i] = highs[i] = 0;
  }
  return {words.data(), forms.data(), highs.data()};
}

}  // namespace bloomline::exact
