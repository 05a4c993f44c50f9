// Telling a list of keys from a table of them.
#pragma once

#include <bloomline/filter.h>

#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>

#include "cli/records.h"

namespace bloomline::cli {

/// Lines of files that are read as tables, which would be keys if those files were lists. Unless a
/// query asks for one of them, it does not matter what the files are.
class DoubtfulKeys {
 public:
  /// `question` is for the error, and asks what the file is.
  void add(std::span<const std::string> keys, std::string question);
  /// Forgets those that a block lists, which are keys either way.
  void settle(const Block& listed);
  /// Throws if a block asks for one.
  void check(const Block& queries) const;

 private:
  std::map<std::string, std::shared_ptr<const std::string>, std::less<>> questions_;
};

/// A plain list can look as if it had the column, since a key may be any text. This has each such
/// file of `keys` read as lines. The evidence is the filter, which has all of the true keys. A file
/// that could be either is read as its options say, or else as a table, which leaves doubts. Throws
/// if that is not possible. `keys` must be repeatable.
[[nodiscard]] DoubtfulKeys tell_lists_from_tables(Input& keys, const Filter& filter);

}  // namespace bloomline::cli
