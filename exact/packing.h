// Keys of several columns, and decimals, as fewer integers.
//
// A table is fastest for keys of one or two integers, and few columns use all their bits. If the
// keys have stores from 1 to 500 and items from 1 to 9,000, then (store, item) can be the one
// integer (store - 1) + 500 * (item - 1). A query outside those ranges becomes -1, as no key does.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "exact/bitmap.h"
#include "exact/crew.h"
#include "exact/fields.h"
#include "exact/input.h"

namespace bloomline::exact {

/// A field of a column, as one digit of a packed integer.
struct Digit {
  size_t column;
  Field field;
  bool is_unscaled;     ///< As for `FieldReader::read`.
  uint64_t least;       ///< The field's least value among the keys, for which the digit is 0.
  uint64_t greatest;    ///< The digit's greatest value among the keys.
  uint64_t weight = 1;  ///< What the digit is multiplied by.
};

/// The digits of each packed integer.
using Packing = std::vector<std::vector<Digit>>;

/// Chooses a packing that keeps unequal keys unequal, and a query unequal to each key that it
/// differs from. Returns nothing if packing would not save time. For a call with no queries, pass
/// the keys twice.
std::optional<Packing> plan_packing(const Input& keys, const Input& queries, Crew& crew);

/// The same rows as columns of integers, which are made as they are read. It is a view of the input
/// and of the packing.
class Packed {
 public:
  Packed(const Input& input, const Packing& packing, Crew& crew);
  Packed(const Packed&) = delete;
  Packed& operator=(const Packed&) = delete;

  [[nodiscard]] const Input& input() const { return *input_; }

 private:
  // One packed integer for each row of a batch.
  class Integers final : public Column {
   public:
    Integers(const Batch& batch, std::span<const Digit> digits) : batch_(batch), digits_(digits) {}

    [[nodiscard]] Declaration declaration() const override { return kDeclaredIntegers; }
    void read(Rows rows, Values& values) const override;

   private:
    const Batch& batch_;
    std::span<const Digit> digits_;
  };

  Keys pack(const Batch& batch, const Packing& packing);

  std::deque<Integers> integers_;
  std::deque<Bitmap> validities_;
  std::deque<std::vector<Keys>> columns_;
  std::vector<Keys> chunks_;
  std::optional<Input> input_;
};

}  // namespace bloomline::exact
