#include "records/table.h"

#include <fmt/core.h>

#include <algorithm>

#include "bloomline/records/text.h"
#include "records/line_ends.h"

namespace bloomline::records {
namespace {

class Table final : public Layout {
 public:
  Table(Dialect dialect, size_t key_column, size_t column_count)
      : dialect_(dialect), key_column_(key_column), column_count_(column_count) {}

  // Lines without a quote are rows. Only the others need a look, to join those of one row.
  Frame frame(std::string_view text, size_t most, std::vector<uint32_t>& ends) const override {
    const Frame lines = Layout::frame(text, most, ends);
    size_t quote = text.substr(0, lines.bytes).find('"');
    if (quote == std::string_view::npos || !dialect_.has_quotes) return lines;

    size_t rows = 0;
    uint32_t start = 0;
    for (size_t line = 0; line < lines.lines; ++line) {
      uint32_t end = ends[line];
      if (end <= start) continue;
      if (quote < end) {
        Row row(text.substr(start), dialect_);
        while (row.state() == Row::State::kMoreFields) row.next();
        if (row.state() == Row::State::kIncomplete) break;
        end = row.end() - text.data();
        quote = text.find('"', end);
      }
      ends[rows++] = start = end;
    }
    ends.resize(rows);
    return {.bytes = start, .records = rows, .lines = count_line_ends(text.substr(0, start))};
  }

  void parse(Block& block) const override {
    split_records(block);
    std::erase_if(block.records, [&](std::string_view record) { return is_empty(record); });
    block.unescaped.grow_to(block.text.size());
    char* free = block.unescaped.data();
    block.fields.clear();
    for (const std::string_view record : block.records) {
      const Field key = key_of(record, block);
      block.fields.push_back(key.has_doubled_quotes ? key.unescape(free) : key.text);
      if (key.has_doubled_quotes) free += key.text.size();
    }
  }

  [[nodiscard]] std::string explain_rest(std::string_view /*rest*/) const override {
    return "a quote is opened and never closed; if quotes are plain text here, give --no-quotes";
  }

 private:
  [[nodiscard]] bool is_empty(std::string_view record) const {
    if (record[0] > ' ' && record[0] != dialect_.separator && record[0] != '"') return false;
    Row row(record, dialect_);
    while (row.state() == Row::State::kMoreFields) {
      if (!trim(row.next().text).empty()) return false;
    }
    return row.state() == Row::State::kComplete;
  }

  [[nodiscard]] Field key_of(std::string_view record, const Block& block) const {
    Row row(record, dialect_);
    Field key;
    size_t count = 0;
    for (; row.state() == Row::State::kMoreFields; ++count) {
      const Field field = row.next();
      if (count == key_column_) key = field;
      // A separator too many may have moved another field to the key's place.
      if (count >= column_count_ && !field.text.empty()) {
        block.fail(record, fmt::format("the row has more fields than the header's {}; a field "
                                       "with {:?} in it needs quotes",
                                       column_count_, dialect_.separator));
      }
    }
    if (row.state() != Row::State::kComplete) {
      block.fail(record,
                 "text follows a closing quote; a quote within quotes is written twice, and if "
                 "quotes are plain text here, give --no-quotes");
    }
    if (count <= key_column_) {
      block.fail(record, fmt::format("the row ends after field {}, but the key is field {}", count,
                                     key_column_ + 1));
    }
    return key;
  }

  Dialect dialect_;
  size_t key_column_;
  size_t column_count_;
};

}  // namespace

std::shared_ptr<const Layout> table(Dialect dialect, size_t key_column, size_t column_count) {
  return std::make_shared<Table>(dialect, key_column, column_count);
}

}  // namespace bloomline::records
