// The saved form of a growing filter: an envelope whose body is a table of the stages, and then
// their cache lines. docs/growing.md has the layout.
#include <array>
#include <utility>

#include "bloomline/errors.h"
#include "bloomline/format.h"
#include "bloomline/growing_filter.h"
#include "bloomline/message.h"
#include "cpu/growth.h"

namespace bloomline {
namespace {

using cpu::Stage;

// One row of the table.
struct Row {
  uint32_t line_count;
  uint32_t lines_per_key;
  uint64_t capacity;
  double fpr;
  uint64_t keys;
  std::array<uint64_t, 4> zeros;

  [[nodiscard]] Parameters parameters(uint64_t seed) const {
    return {{seed, line_count, lines_per_key}, capacity, fpr};
  }
};
static_assert(sizeof(Row) == sizeof(Line));

// A filter's header and body, as the envelope takes them.
class Saved {
 public:
  explicit Saved(const GrowingFilter& filter) {
    if (filter.stages().empty()) throw ArgumentError("this filter was moved from");
    const Growth& growth = filter.growth();
    header = {format::Content::kGrowingFilter,
              filter.key_type(),
              {.shape = {growth.seed, static_cast<uint32_t>(filter.stages().size()), 1},
               .capacity = growth.max_bytes.value_or(0),
               .fpr = growth.fpr}};
    for (const Stage& stage : filter.stages()) {
      const auto& [shape, capacity, fpr] = stage.storage.ledger().parameters();
      table_.push_back({shape.line_count, shape.lines_per_key, capacity, fpr, stage.keys, {}});
      body.push_back(std::as_bytes(stage.storage.lines()));
    }
    body.insert(body.begin(), std::as_bytes(std::span(table_)));
  }

  format::Header header;
  std::vector<std::span<const std::byte>> body;

 private:
  std::vector<Row> table_;
};

// All that a file holds but for the stages' cache lines.
struct Layout {
  Growth growth;
  std::vector<Row> table;
};

void check(const Layout& layout) {
  cpu::validate(layout.growth);
  double fpr = 0;
  for (const Row& row : layout.table) {
    validate(row.parameters(layout.growth.seed));
    // Each key that is counted has set a bit.
    const uint64_t bits = uint64_t{row.line_count} * kWordsPerLine * kBitsPerWord;
    if (row.keys > bits || row.capacity > bits) {
      throw ArgumentError("a stage claims more keys than it has bits");
    }
    if (row.zeros != decltype(row.zeros){}) throw ArgumentError("a stage's padding is not zero");
    fpr += row.fpr;
  }
  if (fpr > layout.growth.fpr) throw ArgumentError("the stages' error rates exceed the filter's");
}

// Reads all that comes before the cache lines, and checks that the file's size matches them.
Layout read_layout(format::Reader& reader) {
  reader.expect(format::Content::kGrowingFilter);
  const auto& [shape, max_bytes, fpr] = reader.header().parameters;
  if (shape.line_count == 0 || shape.line_count > cpu::kMostStages) {
    reader.fail(message("is invalid: it claims ", shape.line_count, " stages, not 1 to ",
                        cpu::kMostStages));
  }
  if (shape.lines_per_key != 1) reader.fail("is invalid: its header's lines_per_key is not 1");

  Layout layout{{.fpr = fpr, .seed = shape.seed}, std::vector<Row>(shape.line_count)};
  if (max_bytes > 0) layout.growth.max_bytes = max_bytes;
  const std::span table = std::as_writable_bytes(std::span(layout.table));
  if (reader.body_bytes() < table.size()) reader.fail("is truncated: it ends within the table");
  reader.read(table);
  try {
    check(layout);
  } catch (const ArgumentError& error) {
    reader.fail(message("is invalid: ", error.what()));
  }
  uint64_t body_bytes = table.size();
  for (const Row& row : layout.table) body_bytes += uint64_t{row.line_count} * sizeof(Line);
  reader.expect_body_bytes(body_bytes);
  return layout;
}

bool holds_growing_filter(const format::Reader& reader) {
  return reader.header().content == format::Content::kGrowingFilter;
}

}  // namespace

void GrowingFilter::save(const std::filesystem::path& path) const {
  const Saved saved(*this);
  format::save(saved.header, saved.body, path);
}

void GrowingFilter::write(std::span<std::byte> bytes) const {
  const Saved saved(*this);
  format::write(saved.header, saved.body, bytes);
}

uint64_t GrowingFilter::saved_size() const {
  return format::body_offset(key_type()) + stages_.size() * sizeof(Row) + size_bytes();
}

std::vector<std::byte> GrowingFilter::to_bytes() const {
  std::vector<std::byte> bytes(saved_size());
  write(bytes);
  return bytes;
}

GrowingFilter GrowingFilter::load(format::Reader reader) {
  const Layout layout = read_layout(reader);
  std::vector<Stage> stages;
  for (const Row& row : layout.table) {
    Storage storage(Ledger(row.parameters(layout.growth.seed)), Storage::ToOverwrite{});
    reader.read(std::as_writable_bytes(storage.writable_lines()));
    stages.push_back({std::move(storage), row.keys});
  }
  reader.finish();
  return {layout.growth, reader.header().key_type, std::move(stages)};
}

GrowingFilter GrowingFilter::map(format::Reader reader) {
  const Layout layout = read_layout(reader);
  const std::shared_ptr<const Memory> file = reader.map();
  const std::span body = file->as<const Line>().last(reader.body_bytes() / sizeof(Line));
  const Line* next = body.data() + layout.table.size();
  std::vector<Stage> stages;
  for (const Row& row : layout.table) {
    stages.push_back({Storage(Ledger(row.parameters(layout.growth.seed)), file, next), row.keys});
    next += row.line_count;
  }
  return {layout.growth, reader.header().key_type, std::move(stages)};
}

AnyFilter load_any_filter(format::Reader reader) {
  if (holds_growing_filter(reader)) return GrowingFilter::load(std::move(reader));
  return Filter::from_storage(format::load(std::move(reader)));
}

AnyFilter map_any_filter(format::Reader reader) {
  if (holds_growing_filter(reader)) return GrowingFilter::map(std::move(reader));
  return Filter::from_storage(format::map(std::move(reader)));
}

}  // namespace bloomline
