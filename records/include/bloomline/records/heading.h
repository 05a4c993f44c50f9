// What the top of a file tells of the records below it.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace bloomline::records {

struct Heading {
  enum class Kind {
    kNothing,  ///< The file has no records.
    kLines,    ///< Or raw keys.
    kJsonLines,
    kTable,      ///< With a header, which is in `text`.
    kWholeRows,  ///< A table whose keys are whole rows, so a header is a record too.
    kHeaderlessTable,
  };

  Kind kind = Kind::kLines;
  /// What is printed above the records: a table's byte order mark, its titles and its header.
  std::string text = {};
  /// For `kWholeRows`, the first records: the row that may be a header, and those above it.
  std::vector<std::string> top_rows = {};
  /// The fields of a table's header, or of the row that may be one.
  std::vector<std::string> names = {};
  /// Nothing unless there are several columns.
  std::optional<char> separator = std::nullopt;

  [[nodiscard]] bool is_table() const { return kind >= Kind::kTable; }

  friend bool operator==(const Heading&, const Heading&) = default;
};

/// Throws unless the records of the second file can be printed below those of the first.
void check_agreement(const Heading& first, std::string_view first_name, const Heading& second,
                     std::string_view second_name);

}  // namespace bloomline::records
