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
  hasher(kind == KeyKind::kBytes ? Keys(fields) : Keys(numbers), seed, hashes, 0);

  validity.clear();
  if (std::ranges::none_of(fields, &std::string_view::empty)) return;
  validity.resize((size() + 7) / 8);
  for (size_t i = 0; i < size(); ++i) validity[i / 8] |= (fields[i].empty() ? 0 : 1) << i % 8;
}

void Block::fail(std::string_view record, std::string_view problem) const {
  const size_t offset = record.begin() - text.begin();
  const uint64_t line = first_line + count_line_ends(text.substr(0, offset));
  throw Error(fmt::format("{}, line {}: {}", file_name, line, problem));
}

}  // namespace bloomline::records
