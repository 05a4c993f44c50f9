#include "cuda/deferred_ledger.h"

#include <algorithm>
#include <array>
#include <utility>

#include "bloomline/errors.h"

namespace bloomline::cuda {
namespace {

using Encoding = DeviceKeys::Encoding;
using detail::kKindCount;

// More than any filter holds.
constexpr uint64_t kCountlessAdds = uint64_t{1} << 62;

constexpr uint32_t bit_of(KeyKind kind) { return 1U << static_cast<unsigned>(kind); }

// The kinds that `combine` refuses beside `held`, one bit for each.
uint32_t refused_kinds(KeyKind held) {
  static const auto table = [] {
    std::array<uint32_t, kKindCount> refused{};
    for (unsigned row = 0; row < kKindCount; ++row) {
      for (unsigned given = 0; given < kKindCount; ++given) {
        try {
          combine(static_cast<KeyKind>(row), static_cast<KeyKind>(given));
        } catch (const KeyKindError&) {
          refused[row] |= 1U << given;
        }
      }
    }
    return refused;
  }();
  return table[static_cast<unsigned>(held)];
}

// The kinds that the keys may turn out to have.
uint32_t possible_kinds(const Batch& keys) {
  return bit_of(keys.kind) |
         (keys.encoding == Encoding::kFloat ? bit_of(KeyKind::kLargeFloats) : 0);
}

}  // namespace

void DeferredLedger::admit(const Batch& keys) {
  assumed_kind_ = combine(assumed_kind_, keys.kind);
  if (keys.validity == nullptr) ledger_.admit(keys.kind);
  if (keys.encoding == Encoding::kFloat && ledger_.kind() != KeyKind::kLargeFloats) {
    may_have_large_float_ = true;
  }
  expects_notes_ = expects_notes_ || may_have_large_float_ || assumed_kind_ != ledger_.kind() ||
                   keys.encoding == Encoding::kOffset;
}

void DeferredLedger::check(const Batch& keys) {
  combine(assumed_kind_, keys.kind);
  expects_notes_ = expects_notes_ || keys.encoding == Encoding::kOffset ||
                   (possible_kinds(keys) & refused_kinds(assumed_kind_)) != 0;
}

void DeferredLedger::admit(const DeferredLedger& other, Merge merge, bool allow_overfill) {
  Ledger merged(ledger_.parameters(), ledger_.kind());  // Its fill is unknown.
  merged.admit(other.ledger_);
  assumed_kind_ = combine(assumed_kind_, other.assumed_kind_);
  ledger_ = merged;
  may_have_large_float_ = may_have_large_float_ || other.may_have_large_float_;
  expects_notes_ = expects_notes_ || may_have_large_float_ || assumed_kind_ != ledger_.kind();
  // So that a count from before the merge vouches for nothing after it.
  record_adds(kCountlessAdds, allow_overfill || merge == Merge::kIntersect);
}

detail::KindGuard DeferredLedger::guard(detail::Notes* notes) const {
  return {notes, refused_kinds(assumed_kind_),
          may_have_large_float_ ? refused_kinds(KeyKind::kLargeFloats) : 0};
}

void DeferredLedger::take_notes(const detail::Notes& notes) {
  may_have_large_float_ = expects_notes_ = false;
  for (unsigned kind = 0; kind < kKindCount; ++kind) {
    if (notes.added[kind] != 0) ledger_.admit(static_cast<KeyKind>(kind));
    assumed_kind_ = ledger_.kind();  // Each time, since the next may throw.
  }
  for (unsigned kind = 0; kind < kKindCount; ++kind) {
    if (notes.refused[kind] != 0) ledger_.check(static_cast<KeyKind>(kind));
  }
  if (notes.bad_offsets != 0) {
    throw ArgumentError(
        "string offsets must ascend and stay within the bytes, but some on the GPU did not; those "
        "strings were not added, and were answered as present");
  }
}

void DeferredLedger::record_adds(uint64_t count, bool allow_overfill) {
  uint64_t& adds = allow_overfill ? allowed_adds_ : checked_adds_;
  adds = std::min(adds + count, kCountlessAdds);
}

void DeferredLedger::review_adds(const std::function<void()>& start_count) {
  ledger_.record_adds(std::exchange(allowed_adds_, 0), /*allow_overfill=*/true,
                      [] { return uint64_t{0}; });  // It does not measure.
  if (checked_adds_ == 0) return;
  const uint64_t adds = std::exchange(checked_adds_, 0);
  ledger_.record_adds(adds, /*allow_overfill=*/false, [&] {
    checked_adds_ = adds;  // They are still to be reviewed if the count fails to start.
    start_count();
    checked_adds_ = 0;
    expects_count_ = true;
    return uint64_t{0};  // Until `take_count` brings the true number.
  });
}

void DeferredLedger::take_count(uint64_t bits_set) {
  expects_count_ = false;
  try {
    ledger_.record_fill(bits_set, /*allow_overfill=*/false);
  } catch (const OverfillError&) {
    // One error stands for the adds since the count too.
    record_adds(std::exchange(checked_adds_, 0), /*allow_overfill=*/true);
    throw;
  }
}

}  // namespace bloomline::cuda
