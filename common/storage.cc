#include "bloomline/storage.h"

#include <algorithm>
#include <utility>

#include "bloomline/errors.h"

namespace bloomline {
namespace {

// The one empty cache line that a moved-from filter points to. Nothing writes to it.
Line no_keys{};

}  // namespace

Storage::Storage(const Ledger& ledger) : Storage(ledger, ToOverwrite{}) { memory_.claim_pages(); }

Storage::Storage(const Ledger& ledger, ToOverwrite /*unused*/)
    : ledger_(ledger), memory_(size_in_bytes(ledger.shape())), lines_(memory_.as<Line>()) {}

Storage::Storage(const Ledger& ledger, std::shared_ptr<const Memory> mapped_file, const Line* first)
    : ledger_(ledger),
      mapped_file_(std::move(mapped_file)),
      lines_(const_cast<Line*>(first), ledger.shape().line_count),
      read_only_(true) {}

Storage::Storage(const Storage& other) : Storage(other.ledger_, ToOverwrite{}) {
  std::ranges::copy(other.lines_, lines_.begin());
}

Storage::Storage(Storage&& other) noexcept
    : ledger_(Parameters{}), lines_(&no_keys, 1), read_only_(true) {
  std::swap(ledger_, other.ledger_);
  std::swap(memory_, other.memory_);
  std::swap(mapped_file_, other.mapped_file_);
  std::swap(lines_, other.lines_);
  std::swap(read_only_, other.read_only_);
}

Storage& Storage::operator=(Storage&& other) noexcept {
  Storage taken(std::move(other));
  ledger_ = std::move(taken.ledger_);
  mapped_file_ = std::move(taken.mapped_file_);
  memory_ = std::move(taken.memory_);
  lines_ = taken.lines_;
  read_only_ = taken.read_only_;
  return *this;
}

void Storage::throw_read_only() const {
  throw ArgumentError(lines_.data() == &no_keys
                          ? "this filter was moved from; assign another to it first"
                          : "a mapped filter is read-only; to change it, copy it or load the file");
}

}  // namespace bloomline
