#include "records/fields.h"

#include <algorithm>
#include <array>

#include "records/delimiters.h"

namespace bloomline::records {
namespace {

constexpr size_t kNone = std::string_view::npos;

// Rows are split into fields in runs of this size, so that the fields' ends stay in the L1 cache.
constexpr size_t kRunBytes = 8 << 10;
constexpr size_t kRunRows = 512;

// A regular row: its number in the block, its offset in the run, and the index in `ends` of its
// first field's end.
struct Regular {
  uint32_t row;
  uint32_t start;
  uint32_t first_end;
};

}  // namespace

FieldFiller::FieldFiller(const TableShape& shape, Block& block) : shape_(shape), block_(block) {
  block.columns.resize(shape.key_places.size());
  for (auto& column : block.columns) column.resize(block.records.size());
  block.unescaped.grow_to(block.text.size() * block.columns.size());
  free_ = block.unescaped.data();
}

std::vector<uint32_t> FieldFiller::read_regular_rows() {
  std::vector<uint32_t> others;
  for (size_t first = 0; first < block_.records.size();) {
    std::span rows = std::span<const std::string_view>(block_.records).subspan(first);
    rows = rows.first(std::min(rows.size(), kRunRows));
    const auto fits = [&](std::string_view row) {
      return static_cast<size_t>(row.end() - rows[0].begin()) <= kRunBytes;
    };
    rows = rows.first(std::ranges::partition_point(rows.subspan(1), fits) - rows.begin());
    read_run(first, rows, others);
    first += rows.size();
  }
  return others;
}

void FieldFiller::read_run(size_t first, std::span<const std::string_view> rows,
                           std::vector<uint32_t>& others) {
  const Dialect dialect = shape_.dialect;
  const size_t width = shape_.width;
  const std::string_view text(rows.front().begin(), rows.back().end());
  const bool has_quoting = dialect.quoting != Quoting::kNever && text.find('"') != kNone;
  std::array<uint32_t, kRunBytes + kEndsSlack> ends;
  size_t count = 0;
  if (text.size() <= kRunBytes && std::ranges::max(shape_.key_places) < width &&
      !(has_quoting && dialect.quoting == Quoting::kIfWellFormed)) {
    count = find_field_ends(text, dialect.separator, has_quoting, ends).value_or(0);
  }

  std::array<Regular, kRunRows> regulars;
  size_t found = 0;
  for (size_t i = 0, next = 0; i < rows.size(); ++i) {
    const size_t start = rows[i].data() - text.data();
    while (next < count && ends[next] <= start) ++next;  // Past blank or irregular rows.
    if (count == 0 || next + width > count || ends[next + width - 1] != start + rows[i].size()) {
      others.push_back(first + i);
      continue;
    }
    regulars[found++] = {static_cast<uint32_t>(first + i), static_cast<uint32_t>(start),
                         static_cast<uint32_t>(next)};
    next += width;
  }

  for (size_t part = 0; part < shape_.key_places.size(); ++part) {
    const size_t place = shape_.key_places[part];
    const bool skips_spaces = dialect.is_spaced && place > 0;
    const bool ends_row = place + 1 == width;
    std::string_view* const column = block_.columns[part].data();
    for (const auto [row, start, first_end] : std::span(regulars).first(found)) {
      const char* from = text.data() + (place == 0 ? start : ends[first_end + place - 1]);
      const char* to = text.data() + ends[first_end + place] - 1;
      while (skips_spaces && *from == ' ') ++from;
      if (ends_row && to > from && to[-1] == '\r') --to;
      if (has_quoting && *from == '"') {
        const std::string_view inner(from + 1, to - 1);
        put(part, row, {inner, true, inner.find('"') != kNone});
      } else {
        column[row] = {from, to};
      }
    }
  }
}

std::string_view FieldFiller::unescape(const Field& field) {
  const std::string_view value = field.unescape(free_);
  free_ += value.size();
  return value;
}

}  // namespace bloomline::records
