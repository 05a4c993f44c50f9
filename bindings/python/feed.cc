#include "bindings/python/feed.h"

#include <algorithm>
#include <bit>
#include <span>
#include <utility>

#include "bindings/python/errors.h"
#include "bindings/python/gil.h"
#include "bloomline/memory.h"

namespace bloomline::python {
namespace {

// A portion with fewer keys is gathered as hashes. A call of its own to the filter would cost more,
// for the lock, the GIL and the set-up of a batch.
constexpr size_t kLeastDirectKeys = 4096;
// The same limit for `Mode::kKept`. Fewer hashes take less memory than an Arrow array's metadata.
constexpr size_t kLeastKeptKeys = 128;
// The size of a block. A larger one would save no more set-up, and would not fit the L2 cache.
constexpr size_t kMostGatheredKeys = size_t{1} << 16;
constexpr size_t kLeastGatheredKeys = 64;

// Whether every column has had nothing but NaN and nulls so far.
bool has_only_nans(const KeyType& type) {
  return std::ranges::all_of(type.columns(), &ColumnType::is_undecided);
}

}  // namespace

struct Feed::Block {
  explicit Block(size_t count) : size(count), hashes(new uint64_t[count]) {
    prefer_huge_pages(hashes.get(), count * sizeof(uint64_t));
  }

  size_t size;
  std::unique_ptr<uint64_t[]> hashes;
  std::vector<uint8_t> validity;  // Empty while there is no null.
  KeyType type;
  Keys keys = Keys::nulls(0);
};

Feed::Feed(Target target, Mode mode, std::function<void(const Chunk&)> receive)
    : target_(std::move(target)), mode_(mode), receive_(std::move(receive)) {}

size_t Feed::position() const {
  return passed_on_ + gathered() + nan_count_ + (first_ ? first_->chunk->size() : 0);
}

void Feed::put(Portion portion) {
  if (portion.chunk->size() == 0) return check_signals();
  if (mode_ != Mode::kStream && position() == 0) {
    first_ = std::move(portion);
    return;
  }
  take_waiting();
  take(portion);
  check_signals();
}

void Feed::take_waiting() {
  if (const std::optional first = std::exchange(first_, {})) take(*first);
}

void Feed::take(const Portion& portion) {
  const Keys& keys = *portion.chunk;
  const bool is_kept = mode_ == Mode::kKept;
  const bool is_small = keys.size() < (is_kept ? kLeastKeptKeys : kLeastDirectKeys);
  const bool gathers = target_.seed && (is_small || (is_kept && !portion.is_view));
  // The receiver checks keys too. So check here only those that are hashed here, those of an add
  // that must fail before it changes anything, and those that decide how later keys are hashed.
  const bool is_checked = gathers || (is_kept && target_.use == Batch::Use::kAdd) ||
                          (target_.seed && !is_decided(type()));
  if (is_checked) {
    const Batch batch = with_error_position(position(), [&] {
      const ReleaseGil released({gathers ? 0 : keys.size()});
      return Batch(keys, type(), target_.use, target_.threads);
    });
    const bool can_wait =
        is_kept || (target_.flags_new_keys && (keys.any_valid() || nan_count_ > 0));
    if (target_.seed && can_wait && has_only_nans(batch.type())) {
      nan_count_ += keys.size();
      return nans_.push_back(mode_ == Mode::kStream ? copy_of(keys) : portion.chunk);
    }
    note_type(batch.type());
    gather_nans();
    if (gathers) return gather(portion.chunk, batch);
  }
  flush();
  with_error_position(position(), [&] { receive_(portion.chunk); });
  passed_on_ += keys.size();
}

void Feed::gather_nans() {
  nan_count_ = 0;
  for (const Chunk& nans : std::exchange(nans_, {})) {
    gather(nans, Batch(*nans, type(), target_.use));
  }
}

void Feed::gather(const Chunk& chunk, const Batch& batch) {
  note_type(batch.type());
  const size_t size = batch.size();
  if (std::cmp_less(end_ - next_, size)) make_room(size);
  const std::span hashes(next_, size);
  const bool may_reuse_hashes = mode_ != Mode::kStream && !batch.converts(0);
  if (!may_reuse_hashes || !dictionary_.hash(chunk, *target_.seed, hashes)) {
    BatchHasher(batch, *target_.seed).hash(0, hashes);
  }
  for (size_t first = 0; batch.keys().has_validity() && first < size; first += 64) {
    const size_t count = std::min<size_t>(64, size - first);
    uint64_t nulls = ~batch.keys().valid_bits(first, count) & ~uint64_t{0} >> (64 - count);
    for (; nulls != 0; nulls &= nulls - 1) mark_null(next_ + first + std::countr_zero(nulls));
  }
  next_ += size;
}

void Feed::note_type(const KeyType& type) {
  if (type == target_.type) return;
  target_.type = type;
  knows_pushed_kinds_ = false;
}

bool Feed::start_pushing() {
  if (!target_.seed) return false;
  take_waiting();
  if (!std::exchange(knows_pushed_kinds_, true)) {
    pushed_kinds_ = 0;
    for (const KeyKind kind :
         {KeyKind::kBytes, KeyKind::kIntegers, KeyKind::kFloats, KeyKind::kLargeFloats}) {
      if (is_decided(type()) && type().takes_as_is(kind) &&
          (target_.use == Batch::Use::kQuery || combine(type(), kind) == type())) {
        pushed_kinds_ |= bit_of(kind);
      }
    }
  }
  return pushed_kinds_ != 0;
}

bool Feed::push_null() {
  append(0);
  mark_null(next_ - 1);
  return true;
}

void Feed::mark_null(const uint64_t* hash) {
  std::vector<uint8_t>& validity = block_->validity;
  if (validity.empty()) validity.resize((end_ - begin_ + 7) / 8, 0xff);
  const size_t position = hash - begin_;
  validity[position / 8] &= ~(1U << position % 8);
}

// Blocks start small and grow with the input, so that a short input allocates little. In
// `Mode::kKept` they grow without limit, since large blocks get huge pages and are added fastest.
void Feed::make_room(size_t count) {
  flush();
  size_t wanted = expected_ > passed_on_ ? expected_ - passed_on_ : 2 * passed_on_;
  if (mode_ != Mode::kKept) wanted = std::min(wanted, kMostGatheredKeys);
  wanted = std::max({wanted, count, kLeastGatheredKeys});
  if (block_.use_count() != 1 || block_->size < wanted) block_ = std::make_shared<Block>(wanted);
  block_->validity.clear();
  begin_ = next_ = block_->hashes.get();
  end_ = begin_ + block_->size;
}

void Feed::flush() {
  const std::span<const uint64_t> hashes(begin_, gathered());
  if (hashes.empty()) return;
  // Forget the hashes first, so that they are not sent again if the receiver throws.
  begin_ = next_ = end_ = nullptr;
  passed_on_ += hashes.size();
  block_->type = type();
  block_->keys = Keys::hashed(hashes, *target_.seed, block_->type);
  if (!block_->validity.empty()) block_->keys = block_->keys.with_validity(block_->validity);
  receive_({block_, &block_->keys});
}

void Feed::finish() {
  if (const std::optional only = std::exchange(first_, {})) {
    return with_error_position(0, [&] { receive_(only->chunk); });
  }
  gather_nans();
  flush();
}

}  // namespace bloomline::python
