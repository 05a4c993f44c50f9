#include "cli/exact/key_files.h"

#include <bloomline/errors.h>
#include <fmt/core.h>

#include <optional>
#include <utility>
#include <vector>

#include "cli/progress.h"
#include "cli/records.h"
#include "records/layout.h"
#include "records/line_ends.h"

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

struct Header {
  uint64_t lines;  // Those that reading the file by its column passes over.
  bool is_name_alone;
};

// Nothing if the file is read as lines anyway.
std::optional<Header> header_of(const Input& file) {
  Progress progress("Reading the keys", file.size());
  Opening opening;
  const bool is_sound =
      succeeds([&] { opening = open_layout(*file.open(0, progress, {}), file, 0); });
  if (is_sound && !opening.has_column) return std::nullopt;
  return Header{count_line_ends(opening.header), opening.columns.size() == 1};
}

// Some lines of a file, kept for as long as they are few.
class FewLines {
 public:
  void add(std::string_view line) {
    bytes_ += sizeof(std::string) + line.size();
    if (!are_too_many()) lines_.emplace_back(line);
  }

  [[nodiscard]] bool are_too_many() const { return bytes_ > kMostBytes; }
  [[nodiscard]] std::span<const std::string> all() const { return lines_; }

 private:
  static constexpr size_t kMostBytes = 64 * kKiB;  // They come on top of --memory's shares.

  std::vector<std::string> lines_;
  size_t bytes_ = 0;
};

// What comes of reading one file in both ways.
struct Evidence {
  uint64_t header_hits = 0;  // Of the lines down to the header, those that the filter has.
  bool header_has_miss = false;
  bool rows_are_lines = true;  // Whether the two ways give the same keys below the header.
  bool fields_are_hits = true;
  FewLines only_in_list;
};

bool is_miss(const Block& block, size_t i) { return block.flags[i] == 0 && !block.key(i).empty(); }

// Returns whether the file is sound, and `judge` has not thrown.
bool passes(const Input& file, const Filter& filter, const std::function<void(Block&)>& judge) {
  return succeeds([&] {
    scan(file, {"Reading the keys", filter.shape().seed}, {flag_hits(filter), in_order(judge)});
  });
}

// Whether the filter may have every line of a list after the first `header`, and one of those.
// It need not have all of those: a list with a stray key must not pass for a table under a title.
bool fits_as_list(const Input& list, const Filter& filter, uint64_t header, Evidence& evidence) {
  const auto header_fits = [&] { return header == 0 || evidence.header_hits > 0; };
  const auto judge = [&](const Block& block) {
    for (size_t i = 0; i < block.size(); ++i) {
      if (block.first_line + i > header) {
        if (!header_fits() || is_miss(block, i)) throw Error("these are not the filter's keys");
      } else if (!block.key(i).empty()) {
        evidence.only_in_list.add(block.key(i));
        evidence.header_hits += block.flags[i] != 0 ? 1 : 0;
        evidence.header_has_miss = evidence.header_has_miss || is_miss(block, i);
      }
    }
  };
  return passes(list, filter, judge) && header_fits();
}

// Notes the lines of a table's block that are not the key of a row.
void compare_with_lines(const Block& block, Evidence& evidence) {
  size_t row = 0;
  for (std::string_view rest = block.text; !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find('\n') + 1);
    rest.remove_prefix(line.size());
    std::string_view key = without_line_end(line);
    if (block.kind != KeyKind::kBytes) key = trim(key);
    const bool starts_row = row < block.size() && block.records[row].data() == line.data();
    if (!key.empty() && !(starts_row && block.fields[row] == key)) {
      evidence.only_in_list.add(key);
      evidence.rows_are_lines = false;
    }
    if (starts_row && is_miss(block, row++)) evidence.fields_are_hits = false;
  }
}

std::string question_about(const Input& table, uint64_t header) {
  const std::string column = excerpt(table.options().column.value_or(""));
  return fmt::format(
      "{} looks like {}, but the filter also has its whole lines, as if it were a list of keys; "
      "say which it is with `--exact-as lines` or `--exact-as column`",
      table.name(0),
      header > 0 ? fmt::format("a table with the column {} on line {}", column, header)
                 : fmt::format("JSON Lines with the field {}", column));
}

bool is_list(const Input& table, const Filter& filter, DoubtfulKeys& doubts) {
  const std::optional header = header_of(table);
  if (!header) return true;
  Input list = table.only(0);
  list.read_as_lines(0);
  Evidence evidence;
  if (!fits_as_list(list, filter, header->lines, evidence)) return false;
  // A sound table is no list just because the filter lacks its keys: more likely, that was built
  // without the column by mistake.
  if (!passes(table, filter, [&](const Block& block) { compare_with_lines(block, evidence); })) {
    return true;
  }
  if (const std::optional choice = table.options().prefers_lines) return *choice;

  // A list of words may well have the column's name among them. A table would pass for one only if
  // its header and all its titles were false positives.
  if (evidence.header_hits > 1 && !evidence.header_has_miss &&
      (header->is_name_alone || evidence.rows_are_lines)) {
    return true;
  }
  if (!evidence.fields_are_hits || evidence.only_in_list.are_too_many()) {
    throw Error(question_about(table, header->lines));
  }
  doubts.add(evidence.only_in_list.all(), question_about(table, header->lines));
  return false;
}

}  // namespace

void DoubtfulKeys::add(std::span<const std::string> keys, std::string question) {
  const auto shared = std::make_shared<const std::string>(std::move(question));
  for (const std::string& key : keys) questions_.emplace(key, shared);
}

void DoubtfulKeys::settle(const Block& listed) {
  for (size_t i = 0; i < listed.size() && !questions_.empty(); ++i) {
    const auto found = questions_.find(listed.key(i));
    if (found != questions_.end()) questions_.erase(found);
  }
}

void DoubtfulKeys::check(const Block& queries) const {
  if (questions_.empty()) return;
  for (size_t i = 0; i < queries.size(); ++i) {
    const auto found = questions_.find(queries.key(i));
    if (found == questions_.end()) continue;
    queries.fail(queries.records[i], fmt::format("{} may or may not be a key: {}",
                                                 excerpt(queries.fields[i]), *found->second));
  }
}

DoubtfulKeys tell_lists_from_tables(Input& keys, const Filter& filter) {
  DoubtfulKeys doubts;
  if (!keys.options().column) return doubts;
  for (size_t file = 0; file < keys.file_count(); ++file) {
    if (is_list(keys.only(file), filter, doubts)) keys.read_as_lines(file);
  }
  return doubts;
}

}  // namespace bloomline::cli
