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
      is_needed_(!is_decided(type_)) {
  if (type_.columns().size() < 2) return;
  may_have_nulls_.set();  // The set's own keys may have a null in any column.
  // Say that the set holds (1, NaN), and the last query is (2, "a"). Then that NaN is a null, and
  // matches the query (1, null). A query does not change the set, so the set sees this only if it
  // gets both queries in one call.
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
  if (waiting_.empty() && !waits_for_end_ && !depends_on_nan_type(batch)) {
    consume_(batch.keys());
  } else {
    const bool decides_nan_type = !waits_for_end_ && !has_nan_column(type_);
    waiting_.push_back(decides_nan_type ? chunk : copy_of(*chunk));
    if (decides_nan_type) finish();
  }
  if (use_ == Batch::Use::kAdd && is_decided(type_)) is_needed_ = false;
}

// Whether an answer depends on NaN being a key or a null. Most do not: (1, NaN) equals (1, NaN)
// either way. But it equals (1, null) only if NaN is a null.
bool NanQueue::depends_on_nan_type(const Batch& batch) const {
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
