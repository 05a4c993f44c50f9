#include "bloomline/storage.h"

#include <algorithm>
#include <utility>

#include "bloomline/errors.h"

namespace bloomline {

Storage::Storage(const Ledger& ledger)
    : ledger_(ledger), memory_(size_in_bytes(ledger.shape())), lines_(memory_.as<Line>()) {
  // An add reads a line before it writes it, and some kernels answer that order by splitting
  // the huge page. So write to each one first.
  constexpr size_t kLinesPerHugePage = (size_t{2} << 20) / sizeof(Line);
  for (size_t i = 0; i < lines_.size(); i += kLinesPerHugePage) lines_[i].words[0] = 0;
}

Storage::Storage(const Ledger& ledger, Memory mapped_file)
    : ledger_(ledger),
      memory_(std::move(mapped_file)),
      lines_(memory_.as<Line>().last(ledger.shape().line_count)),
      read_only_(true) {}

Storage::Storage(const Storage& other) : Storage(other.ledger_) {
  std::ranges::copy(other.lines_, lines_.begin());
}

void Storage::throw_read_only() {
  throw ArgumentError("a mapped filter is read-only; to change it, copy it or load the file");
}

}  // namespace bloomline
