// Looking at the first rows of a table without taking them from the stream.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "bloomline/records/sizes.h"
#include "records/stream.h"
#include "records/top_row.h"

namespace bloomline::records {

/// A row, and where in the file it is.
struct NumberedRow : TopRow {
  size_t number = 0;  ///< From 1, as in a spreadsheet.
  size_t start = 0;   ///< In bytes.

  [[nodiscard]] size_t end() const { return start + bytes; }
};

/// The stream must outlive it.
class Preview {
 public:
  /// How far it looks, and so how far down a header may be.
  static constexpr size_t kMostBytes = 256 * kKiB;

  /// Whether to wait for a row that has not arrived. The writer of a pipe may be waiting for our
  /// output, so wait only for rows that are essential.
  enum class Patience { kWait, kDoNotWait };

  Preview(Stream& stream, RowSearch search);

  [[nodiscard]] const RowSearch& search() const { return search_; }
  /// All that has been looked at.
  [[nodiscard]] std::string_view text() const { return text_; }
  [[nodiscard]] std::string_view text_of(const NumberedRow& row) const {
    return text().substr(row.start, row.bytes);
  }
  [[nodiscard]] size_t line_of(const NumberedRow& row) const;

  /// The next row, or with `{}` for `above`, the first. Nothing at the end.
  std::optional<NumberedRow> after(const NumberedRow& above, Patience patience);
  /// The same, but it passes over blank rows.
  std::optional<NumberedRow> filled_after(const NumberedRow& above, Patience patience);

  /// The same row, read again with this separator.
  [[nodiscard]] TopRow split_at(char separator, const NumberedRow& row) const;

 private:
  bool fetch();

  Stream& stream_;
  RowSearch search_;
  std::string text_;
};

}  // namespace bloomline::records
