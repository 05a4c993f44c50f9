#include "records/layout.h"

#include <bloomline/errors.h>
#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "bloomline/records/text.h"
#include "records/header.h"
#include "records/json_lines.h"
#include "records/line_ends.h"

namespace bloomline::records {
namespace {

class Lines final : public Layout {
 public:
  void parse(Block& block) const override {
    split_records(block);
    block.fields.resize(block.records.size());
    std::ranges::transform(block.records, block.fields.begin(), without_line_end);
  }
};

class RawKeys final : public Layout {
 public:
  static_assert(std::endian::native == std::endian::little);

  Frame frame(std::string_view text, size_t /*most*/,
              std::vector<uint32_t>& /*ends*/) const override {
    const size_t count = text.size() / sizeof(uint64_t);
    return {.bytes = count * sizeof(uint64_t), .records = count, .lines = count};
  }

  void parse(Block& block) const override {
    block.kind = KeyKind::kIntegers;
    block.numbers = {reinterpret_cast<const uint64_t*>(block.text.data()),
                     block.text.size() / sizeof(uint64_t)};
  }

  [[nodiscard]] std::string explain_rest(std::string_view rest) const override {
    return fmt::format("the last key has {} of its 8 bytes; --raw is for files of 64-bit keys",
                       rest.size());
  }
};

// What follows any white space at the start, as far as it has been fetched.
std::string_view first_text(Stream& stream) {
  while (trim(stream.ahead()).empty() && stream.ahead().size() < kMiB && stream.fetch()) {
  }
  return trim(stream.ahead());
}

}  // namespace

Layout::Frame Layout::frame(std::string_view text, size_t most, std::vector<uint32_t>& ends) const {
  ends.resize(std::min(most, text.size()) + kLineEndsSlack);
  ends.resize(find_line_ends(text, ends));
  return {.bytes = ends.empty() ? 0 : ends.back(), .records = ends.size(), .lines = ends.size()};
}

std::string Layout::explain_rest(std::string_view /*rest*/) const {
  return "the record is cut short";
}

Opening open_layout(Stream& stream, const Input& input, size_t file) {
  const InputOptions& options = input.options();
  const std::string& name = input.name(file);
  if (options.raw) return {.layout = std::make_shared<RawKeys>(), .has_column = false};
  if (options.column && !input.is_read_as_lines(file)) {
    const std::string_view text = options.separator ? "" : first_text(stream);
    if (text.starts_with('{')) return {json_lines(*options.column, name)};
    if (text.starts_with('[') && trim(text.substr(1)).starts_with('{')) {
      throw Error(name + " is a JSON array; `jq -c '.[]'` turns that into JSON Lines");
    }
    if (std::optional table = open_table(stream, options, name)) return *std::move(table);
  }
  return {.layout = std::make_shared<Lines>(), .has_column = false};
}

void split_records(Block& block) {
  block.records.resize(block.ends.size());
  const char* text = block.text.data();
  std::string_view* record = block.records.data();
  uint32_t start = 0;
  for (const uint32_t end : block.ends) {
    *record++ = {text + start, end - start};
    start = end;
  }
}

}  // namespace bloomline::records
