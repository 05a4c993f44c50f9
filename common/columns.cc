#include "bloomline/columns.h"

#include "bloomline/parallel.h"

namespace bloomline {

void ColumnBuffer::widen(ColumnType type) {
  // Beside UUIDs, strings are UUIDs too. Whether they are well formed is checked with the batch.
  const auto is_uuids_and_strings = [](ColumnType one, ColumnType other) {
    return one.family == Family::kUuids && other.family == Family::kBytes;
  };
  if (is_uuids_and_strings(type_, type)) return;
  type_ = is_uuids_and_strings(type, type_) ? type : combine(type_, type);
}

Keys ColumnBuffer::keys() {
  const Keys all(*this, size());
  const bool nan_is_null =
      type_.family != Family::kNumbers && (form_bits_ & Values::bit_of(Form::kFloat)) != 0;
  if (!nan_is_null && (form_bits_ & Values::bit_of(Form::kNull)) == 0) return all;

  validity_.assign(divide_up(size(), 8), 0);
  for (size_t i = 0; i < size(); ++i) {
    const bool is_null = values_[i].form == Form::kNull || (nan_is_null && values_[i].is_nan());
    validity_[i / 8] |= (is_null ? 0 : 1) << i % 8;
  }
  return all.with_validity(validity_);
}

void ColumnBuffer::clear() {
  type_ = {};
  form_bits_ = 0;
  values_.clear();
  arena_.clear();
}

Declaration ColumnBuffer::declaration() const {
  const bool has_binary =
      type_.family == Family::kBytes && (form_bits_ & Values::bit_of(Form::kBinary)) != 0;
  return {type_.family, type_.traits, has_binary ? kDeclaredBinary.possible : Traits{0}};
}

void ColumnBuffer::read(Rows rows, Values& values) const {
  values.fill(rows, [all = values_.data()](size_t row) { return all[row]; });
}

}  // namespace bloomline
