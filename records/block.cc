#include "bloomline/records/block.h"

#include <bloomline/errors.h>
#include <fmt/core.h>

#include <algorithm>

#include "records/line_ends.h"

namespace bloomline::records {

void Block::hash(uint64_t new_seed, Hasher hasher) {
  seed = new_seed;
  hashes.resize(size());
  flags.resize(size());
  hasher(kind == KeyKind::kBytes ? Keys(exact) : Keys(numbers), seed, hashes, 0);

  validity.clear();
  if (std::ranges::none_of(exact, &std::string_view::empty)) return;
  validity.resize((size() + 7) / 8);
  for (size_t i = 0; i < size(); ++i) validity[i / 8] |= (exact[i].empty() ? 0 : 1) << i % 8;
}

std::string Block::key_text(size_t i) const {
  if (is_raw()) return std::to_string(numbers[i]);
  std::string joined(columns[0][i]);
  for (const auto& column : std::span(columns).subspan(1)) (joined += '\t') += column[i];
  return joined;
}

void Block::fail(std::string_view record, std::string_view problem) const {
  const size_t offset = record.begin() - text.begin();
  const uint64_t line = first_line + count_line_ends(text.substr(0, offset));
  throw Error(fmt::format("{}, line {}: {}", file_name, line, problem));
}

}  // namespace bloomline::records
