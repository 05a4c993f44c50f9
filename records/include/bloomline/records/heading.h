// A file's format and header, as its first lines show them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace bloomline::records {

struct Heading {
  enum class Kind {
    kNothing,    ///< The file has no records.
    kLines,      ///< Each whole line is a key. Raw keys have this kind too.
    kJsonLines,  ///< The keys are fields.
    kTable,      ///< With a header, which is in `text`.
    kWholeRows,  ///< A table whose keys are whole rows, and whose header is a record too.
    kHeaderlessTable,
  };

  Kind kind = Kind::kLines;
  /// What is printed above the records: a table's byte order mark, its titles and its header.
  std::string text = {};
  /// For `kWholeRows`: the text of any titles, and of the row that may be a header. These rows also
  /// come as the file's first records.
  std::vector<std::string> top_rows = {};
  /// The fields of a table's header, or of the row that may be one.
  std::vector<std::string> names = {};
  /// Set if the file is a table of several columns.
  std::optional<char> separator = std::nullopt;
  /// For `kLines`: whether the lines are JSON objects.
  bool has_objects = false;
  /// Whether a row is taken for the header only because it comes first, so that it may be data.
  bool is_header_assumed = false;

  [[nodiscard]] bool is_table() const { return kind >= Kind::kTable; }

  friend bool operator==(const Heading&, const Heading&) = default;
};

/// Words to follow a file's name in a message, such as `has the columns "id", "name"`.
std::string describe(const Heading& heading);

/// Throws unless the records of the second file can be printed below those of the first.
void check_agreement(const Heading& first, std::string_view first_name, const Heading& second,
                     std::string_view second_name);

}  // namespace bloomline::records
