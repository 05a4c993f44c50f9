// Leaving out the rows of `isin` that cannot match, with a Bloom filter in front of the table.
//
// A filter takes a third of the time that a table does for each key, and a tenth of the memory. So
// where few queries hit, or few keys are asked for, each side is first asked of a filter of the
// other.
#pragma once

#include <optional>

#include "exact/bitmap.h"
#include "exact/crew.h"
#include "exact/input.h"

namespace bloomline::exact {

/// The queries and the keys that are worth comparing. No row that has an equal on the other side is
/// left out.
class Narrowed {
 public:
  Narrowed(const Input& queries, const Input& keys, Crew& crew);
  Narrowed(const Narrowed&) = delete;
  Narrowed& operator=(const Narrowed&) = delete;

  [[nodiscard]] const Selection& queries() const { return queries_; }
  [[nodiscard]] const Selection& keys() const { return keys_; }

 private:
  std::optional<Bitmap> query_marks_;
  std::optional<Bitmap> key_marks_;
  Selection queries_;
  Selection keys_;
};

}  // namespace bloomline::exact
