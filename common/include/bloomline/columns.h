// Two ready-made columns: one that computes each value when it is asked, and one that collects
// them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "bloomline/keys.h"
#include "bloomline/values.h"

namespace bloomline {

/// The values that `value_at(row, arena)` gives. That is never called for a null row, whose slot
/// may hold anything. It puts bytes that it has to make, such as converted text, in the arena.
template <class ValueAt>
class ComputedColumn final : public Column {
 public:
  ComputedColumn(Declaration declaration, ValueAt value_at)
      : declaration_(declaration), value_at_(std::move(value_at)) {}

  [[nodiscard]] Declaration declaration() const override { return declaration_; }

  void read(Rows rows, Values& values) const override {
    const ValueAt value_at = value_at_;  // A copy, which stores cannot be taken to change.
    values.fill(rows, [&](size_t row) { return value_at(row, values.arena); });
  }

 private:
  Declaration declaration_;
  ValueAt value_at_;
};

/// A column that is filled one value at a time, from values that need not share a type: integers
/// may come beside floats, and UUIDs beside their text. A NaN is a null unless the rest are
/// numbers.
class ColumnBuffer final : public Column {
 public:
  /// Appends a value that is not null. `type` has its family and any trait that the value does not
  /// state itself. The value's bytes are not copied: put them in `arena()` unless they outlive
  /// this. Throws `KeyKindError`, and appends nothing, if the value cannot meet the earlier ones.
  void push(ColumnType type, const Value& value) {
    type.traits |= value.traits;
    if (type.family != type_.family || (type.traits & ~type_.traits) != 0) [[unlikely]] {
      widen(type);
    }
    append(value);
  }

  void push_null() { append({}); }

  [[nodiscard]] Arena& arena() { return arena_; }
  [[nodiscard]] size_t size() const { return values_.size(); }
  /// The type of the values so far, without the traits that only binary values' bytes tell.
  [[nodiscard]] ColumnType type() const { return type_; }

  /// A view of the values, which is good until the next change.
  [[nodiscard]] Keys keys();

  /// Forgets the values and their type.
  void clear();

  [[nodiscard]] Declaration declaration() const override;
  void read(Rows rows, Values& values) const override;

 private:
  void append(const Value& value) {
    values_.push_back(value);
    form_bits_ |= Values::bit_of(value.form);
  }
  void widen(ColumnType type);

  ColumnType type_;
  unsigned form_bits_ = 0;
  std::vector<Value> values_;
  std::vector<uint8_t> validity_;
  Arena arena_;
};

}  // namespace bloomline
