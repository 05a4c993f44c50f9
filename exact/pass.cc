#include "exact/pass.h"

#include <algorithm>

#include "exact/tuning.h"

namespace bloomline::exact {

Range Pass::next_rows(size_t first, size_t keys) const {
  const double rows_per_key = static_cast<double>(rows()) / std::max<size_t>(selection_.count(), 1);
  const auto wanted = static_cast<size_t>(std::min<double>(rows_per_key * keys, rows()));
  const size_t blocks = std::max<size_t>(divide_up(wanted, tuning().block_rows), 1);
  return {first, std::min(first + blocks * tuning().block_rows, rows())};
}

unsigned Pass::threads_for(size_t keys) const {
  const double nanoseconds_per_key = lane_ == kStringLane ? 8 : 1.5;
  // Looking for the selected rows takes time too.
  const double scanning = selection_.marked() != nullptr ? 0.02 * rows() : 0;
  return crew_.threads_for(nanoseconds_per_key * keys + scanning);
}

Lanes Pass::lanes_seen() const {
  Lanes lanes = 0;
  for (const auto& reader : readers_) lanes |= reader ? reader->lanes_seen() : 0;
  return lanes;
}

bool Pass::is_borrowing() const {
  return std::ranges::all_of(readers_,
                             [](const auto& reader) { return !reader || reader->is_borrowing(); });
}

std::span<std::byte> Pass::scratch(size_t bytes) {
  // Below this size the heap is as quick, and needs no system call.
  constexpr size_t kLeastLarge = 256 << 10;
  if (bytes <= scratch_.size()) return scratch_;
  if (bytes < kLeastLarge) {
    small_scratch_ = Memory(bytes);
    return scratch_ = small_scratch_.as<std::byte>();
  }
  scratch_ = {};
  return scratch_ = std::as_writable_bytes(large_scratch_.emplace(bytes).lines());
}

void Pass::prepare_readers(unsigned threads) {
  if (readers_.size() < threads) readers_.resize(threads);
  for (const auto& reader : readers_) {
    if (reader) reader->forget_strings();
  }
}

EntryReader& Pass::reader_of(unsigned worker) {
  if (!readers_[worker]) readers_[worker] = std::make_unique<EntryReader>(selection_, lane_, seed_);
  return *readers_[worker];
}

}  // namespace bloomline::exact
