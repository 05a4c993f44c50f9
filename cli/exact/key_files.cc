#include "cli/exact/key_files.h"

#include <bloomline/errors.h>
#include <fmt/core.h>

#include <optional>

#include "cli/input/layout.h"
#include "cli/input/line_ends.h"
#include "cli/input/text.h"
#include "cli/scan.h"

namespace bloomline::cli {
namespace {

// A fault in a file's content speaks against one way to read it. A failure of the system does not.
template <class Function>
bool succeeds(const Function& function) try {
  function();
  return true;
} catch (const FileError&) {
  throw;
} catch (const MemoryError&) {
  throw;
} catch (const Error&) {
  return false;
}

// The lines that reading a file by its column passes over; nothing if it is read as lines anyway.
std::optional<uint64_t> header_lines(const Input& file) {
  Progress progress("Reading the keys", file.size());
  Opening opening;
  const bool is_sound =
      succeeds([&] { opening = open_layout(*file.open(0, progress, {}), file, 0); });
  if (is_sound && !opening.has_column) return std::nullopt;
  return count_line_ends(opening.header);
}

// Whether the filter may have every line of a list after the first `header`, and one of those.
// It need not have all of those: a list with a stray key must not pass for a table under a title.
bool may_hold_keys(const Input& list, const Filter& filter, uint64_t header) {
  bool header_fits = header == 0;
  const Step judge = in_order([&](Block& block) {
    filter.contains(block.keys(), block.flags, {.threads = 1});
    for (size_t i = 0; i < block.size(); ++i) {
      if (block.first_line + i <= header) {
        header_fits = header_fits || block.flags[i] != 0;
      } else if (!header_fits || (block.flags[i] == 0 && !block.key(i).empty())) {
        throw Error("the filter was not built from these keys");
      }
    }
  });
  return succeeds([&] {
           scan(list, {"Reading the keys", filter.shape().seed}, {judge});
         }) &&
         header_fits;
}

bool is_list(const Input& table, const Filter& filter) {
  const std::optional header = header_lines(table);
  if (!header) return true;
  Input list = table.only(0);
  list.read_as_lines(0);
  if (!may_hold_keys(list, filter, *header)) return false;
  // A sound table is no list just because the filter lacks its keys: more likely, that was built
  // without the column by mistake.
  if (!succeeds([&] { scan(table, {"Reading the keys"}, {}); })) return true;

  const InputOptions& options = table.options();
  if (options.prefers_lines) return *options.prefers_lines;
  const std::string column = excerpt(options.column.value_or(""));
  throw Error(fmt::format(
      "{} looks like {}, but the filter also has its whole lines, as if it were a list of keys; "
      "say which it is with `--exact-as lines` or `--exact-as column`",
      table.name(0),
      *header > 0 ? fmt::format("a table with the column {} on line {}", column, *header)
                  : fmt::format("JSON Lines with the field {}", column)));
}

}  // namespace

void tell_lists_from_tables(Input& keys, const Filter& filter) {
  if (!keys.options().column) return;
  for (size_t file = 0; file < keys.file_count(); ++file) {
    if (is_list(keys.only(file), filter)) keys.read_as_lines(file);
  }
}

}  // namespace bloomline::cli
