// Noticing a forgotten --column, where whole rows of a table meet a list that has no such rows.
#pragma once

#include <bitset>
#include <optional>
#include <string>

#include "cli/records.h"

namespace bloomline::cli {

/// What the first records of a file look like, if whole records are its keys.
class RowMarks {
 public:
  /// Takes the blocks of an input in order. Returns true for each file's first that has records,
  /// which it then stands for.
  bool note(const Block& block);

  /// Throws if one side is a table whose separator or quotes the other side lacks, as `1,a@x` has
  /// a comma that `a@x` lacks. No row could then match.
  static void check(const RowMarks& keys, const RowMarks& input);

 private:
  [[nodiscard]] bool is_foreign_to(const RowMarks& other) const;

  bool is_due_ = false;
  std::string file_name_;
  std::optional<char> mark_;  // What a table's rows have around their fields.
  std::bitset<256> bytes_;    // Those that occur.
};

}  // namespace bloomline::cli
