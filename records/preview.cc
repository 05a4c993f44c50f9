#include "records/preview.h"

#include <utility>

#include "records/delimiters.h"

namespace bloomline::records {

Preview::Preview(Stream& stream, RowSearch search) : stream_(stream), search_(std::move(search)) {
  fetch();
}

size_t Preview::line_of(const NumberedRow& row) const {
  return 1 + count_line_ends(text().substr(0, row.start));
}

std::optional<NumberedRow> Preview::after(const NumberedRow& above, Patience patience) {
  const bool waits = patience == Patience::kWait;
  const size_t start = above.end();
  if (start == text_.size() && !(waits && fetch())) return std::nullopt;
  for (;;) {
    NumberedRow row{read_top_row(text().substr(start), search_), above.number + 1, start};
    if (!row.is_cut_short) return row;
    if (!waits) return std::nullopt;
    if (fetch()) continue;
    if (text_.find('\n', start) != std::string::npos) return row;
    // In any large file `kMostBytes` ends within some row. Only a long one counts as too wide.
    row.is_too_wide = true;
    return row.bytes > kMostBytes / 2 ? std::optional(row) : std::nullopt;
  }
}

std::optional<NumberedRow> Preview::filled_after(const NumberedRow& above, Patience patience) {
  std::optional row = after(above, patience);
  while (row && row->filled == 0 && !row->is_too_wide) row = after(*row, patience);
  return row;
}

TopRow Preview::split_at(char separator, const NumberedRow& row) const {
  return read_top_row(text().substr(row.start),
                      {.separators = std::string(1, separator), .quoting = search_.quoting});
}

// Makes `text_` longer, or returns false. It gives a last line the line feed that it lacks.
bool Preview::fetch() {
  if (text_.size() > kMostBytes) return false;
  if (stream_.ahead().size() > text_.size() || stream_.fetch()) {
    text_ += stream_.ahead().substr(text_.size(), kMostBytes / 4);
    return true;
  }
  if (text_.empty() || text_.ends_with('\n')) return false;
  text_ += '\n';
  return true;
}

}  // namespace bloomline::records
