// A column of decimals, as Arrow stores them.
#pragma once

#include <cstdint>

#include "bloomline/keys.h"
#include "bloomline/values.h"

namespace bloomline {

/// Row i is `unscaled[i] / 10^scale`, as for `Value::decimal`. It is a view of the bytes.
class DecimalColumn final : public Column {
 public:
  DecimalColumn(FixedStrings unscaled, int32_t scale) : unscaled_(unscaled), scale_(scale) {}

  [[nodiscard]] FixedStrings unscaled() const { return unscaled_; }
  [[nodiscard]] int32_t scale() const { return scale_; }

  [[nodiscard]] Declaration declaration() const override { return kDeclaredDecimals; }
  void read(Rows rows, Values& values) const override;

 private:
  FixedStrings unscaled_;
  int32_t scale_;
};

}  // namespace bloomline
