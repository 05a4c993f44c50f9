#include "bindings/python/nan_queue.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "bindings/python/feed.h"
#include "bindings/python/gil.h"

namespace bloomline::python {
namespace {

bool has_nan_column(const KeyType& type) {
  return std::ranges::any_of(type.columns(), &ColumnType::is_only_nan);
}

// Whether some key has nothing but NaN and nulls, so that it may yet turn out to be a null.
bool has_row_of_nans(const Batch& batch) {
  for (size_t first = 0; first < batch.size(); first += 64) {
    const size_t count = std::min<size_t>(64, batch.size() - first);
    uint64_t rows = batch.keys().valid_bits(first, count);
    for (size_t i = 0; i < batch.columns().size(); ++i) {
      if (batch.type().column(i).is_undecided()) continue;
      rows &= ~batch.columns()[i].valid_bits(first, count);
    }
    if (rows != 0) return true;
  }
  return false;
}

}  // namespace

NanQueue::NanQueue(KeyType held, Batch::Use use, Consumer consume)
    : type_(std::move(held)),
      use_(use),
      consume_(std::move(consume)),
      is_needed_(!is_settled(type_)) {
  if (type_.columns().size() < 2) return;
  may_have_nulls_.set();  // Among the keys that the set holds.
  // A query does not change the set. So the set's own NaNs count as nulls only in a call that also
  // has the chunk which makes them so.
  waits_for_end_ = use == Batch::Use::kQuery && has_nan_column(type_);
}

void NanQueue::put(const Chunk& chunk) {
  if (!is_needed_) return consume_(*chunk);
  const Batch batch =
      without_gil({chunk->size()}, [&] { return Batch(*chunk, type_, Batch::Use::kQuery); });
  type_ = batch.type();
  for (size_t i = 0; i < batch.columns().size(); ++i) {
    if (type_.column(i).is_undecided() && batch.columns()[i].valid_count() < batch.size()) {
      may_have_nulls_.set(i);
    }
  }
  if (waiting_.empty() && !waits_for_end_ && !is_in_doubt(batch)) {
    consume_(batch.keys());
  } else {
    const bool ends_doubt = !waits_for_end_ && !has_nan_column(type_);
    waiting_.push_back(ends_doubt ? chunk : copy_of(*chunk));
    if (ends_doubt) finish();
  }
  if (use_ == Batch::Use::kAdd && is_settled(type_)) is_needed_ = false;  // The set now knows.
}

// Most rows need not wait: (1, NaN) repeats (1, NaN) whatever NaN turns out to be. Whether it
// repeats (1, null) is in doubt.
bool NanQueue::is_in_doubt(const Batch& batch) const {
  for (size_t i = 0; i < type_.columns().size(); ++i) {
    if (type_.column(i).is_only_nan() && may_have_nulls_[i] && type_.columns().size() > 1) {
      return true;
    }
  }
  return has_nan_column(type_) && has_row_of_nans(batch);
}

void NanQueue::finish() {
  const std::vector chunks = std::exchange(waiting_, {});
  if (chunks.empty()) return;
  std::deque<Batch> batches;
  std::vector<Keys> keys;
  for (const Chunk& chunk : chunks) {
    keys.push_back(batches.emplace_back(*chunk, type_, Batch::Use::kQuery).keys());
  }
  consume_(keys);
}

}  // namespace bloomline::python
