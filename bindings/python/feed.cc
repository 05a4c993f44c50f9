#include "bindings/python/feed.h"

#include <limits>
#include <span>
#include <utility>

#include "bindings/python/gil.h"
#include "bloomline/errors.h"
#include "bloomline/hashing.h"
#include "common/message.h"

namespace bloomline::python {
namespace {

// Below this, the lock, the GIL and the engine's set-up cost more than a copy of the hashes.
constexpr size_t kLeastDirectKeys = 4096;
// More would spread those costs no better, and the hashes would leave the second-level cache.
constexpr size_t kGatheredKeys = size_t{1} << 16;

}  // namespace

void Feed::put(const Keys& keys) {
  if (keys.size() < kLeastDirectKeys) {
    gather(keys);
    flush_if_full();
    return;
  }
  flush();
  consume_(keys);
  passed_on_ += keys.size();
}

void Feed::gather(const Keys& keys) {
  note(kind_of(keys));
  const size_t start = hashes_.size();
  hashes_.resize(start + keys.size());
  hash_keys(keys, seed_, std::span(hashes_).subspan(start));
  if (!keys.has_validity()) return;
  for (size_t i = 0; i < keys.size(); ++i) {
    if (keys.valid_bits(i, 1) == 0) nulls_.push_back(start + i);
  }
}

void Feed::change_kind(KeyKind kind) {
  try {
    kind_ = combine(KeyType(ColumnType::of(kind_)), kind).kind();
  } catch (const KeyKindError&) {
    const bool has_text = kind == KeyKind::kBytes || kind_ == KeyKind::kBytes;
    throw KeyKindError(message(
        "from position ", passed_on_ + hashes_.size(), " on, the keys mix ",
        has_text ? "numbers with bytes or text; the two never match, so convert one to the other"
                 : "integers with floats so large that they may be rounded integers. "
                   "Keep ids as integers throughout (in pandas, as Int64), or make all floats"));
  }
}

void Feed::flush_if_full() {
  const bool nans_are_undecided = !nans_.empty() && kind_ == KeyKind::kNone && !for_text_;
  if (hashes_.size() >= kGatheredKeys && !nans_are_undecided) {
    flush();
  } else {
    check_signals();
  }
}

void Feed::flush() {
  if (!hashes_.empty()) {
    // Taken out first, so that a consumer that throws is not given the same keys again.
    std::vector hashes = std::exchange(hashes_, {});
    std::vector nulls = std::exchange(nulls_, {});
    KeyKind kind = kind_;
    for (const size_t position : std::exchange(nans_, {})) {
      if (nan_is_null()) {
        nulls.push_back(position);
      } else {
        hashes[position] = spec::hash(std::numeric_limits<double>::quiet_NaN(), seed_);
        kind = combine(KeyType(ColumnType::of(kind)), KeyKind::kFloats).kind();
      }
    }
    const Keys keys = Keys::hashed(hashes, seed_, kind);
    std::vector<uint8_t> validity(nulls.empty() ? 0 : (hashes.size() + 7) / 8, 0xff);
    for (const size_t position : nulls) validity[position / 8] &= ~(1U << position % 8);
    consume_(nulls.empty() ? keys : keys.with_validity(validity));

    passed_on_ += hashes.size();
    hashes.clear();
    hashes_ = std::move(hashes);
  }
  check_signals();
}

}  // namespace bloomline::python
