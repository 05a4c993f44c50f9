// Noticing a forgotten --column, where whole rows of a table meet a list that has no such rows.
#pragma once

#include <bitset>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "cli/records.h"

namespace bloomline::cli {

/// What the first records of a file look like, if whole records are its keys.
class RowMarks {
 public:
  RowMarks() = default;
  /// For the first keys of a saved set of text.
  RowMarks(std::string name, std::span<const std::string_view> keys);

  /// Takes the blocks of an input in order. Returns true for each file's first that has records,
  /// which it then stands for.
  bool note(const Block& block);

  /// Throws if one side is a table whose separator or quotes most of the other side lacks, as
  /// `1,a@x` has a comma that `a@x` lacks. With several files of keys, that must hold for each.
  static void check(std::span<const RowMarks> key_files, const RowMarks& input);

 private:
  [[nodiscard]] bool is_foreign_to(const RowMarks& other) const;

  bool is_due_ = false;
  std::string file_name_;
  std::optional<char> mark_;      // What a table's rows have around their fields.
  std::bitset<256> usual_bytes_;  // Those that at least half of the records have.
};

}  // namespace bloomline::cli
