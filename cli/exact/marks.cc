#include "cli/exact/marks.h"

#include <functional>
#include <queue>
#include <utility>
#include <vector>

namespace bloomline::cli {

Marks Marks::merge(std::span<const Marks> lists, const Spool::Settings& settings) {
  std::vector<Reader> readers(lists.begin(), lists.end());
  using Head = std::pair<uint64_t, Reader*>;
  std::priority_queue<Head, std::vector<Head>, std::greater<>> heads;
  for (Reader& reader : readers) heads.emplace(reader.next_number(), &reader);

  Marks merged(settings);
  while (!heads.empty() && heads.top().first != Reader::kEnd) {
    Reader* reader = heads.top().second;
    heads.pop();
    const uint64_t end = heads.empty() ? Reader::kEnd : heads.top().first;
    while (const std::optional mark = reader->take_below(end)) merged.add(*mark);
    heads.emplace(reader->next_number(), reader);
  }
  return merged;
}

void Marks::Reader::advance() {
  if (reader_.at_end()) {
    next_.number = kEnd;
  } else {
    next_.number += reader_.number();
    next_.count = reader_.number();
  }
}

}  // namespace bloomline::cli
