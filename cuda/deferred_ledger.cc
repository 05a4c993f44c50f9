#include "cuda/deferred_ledger.h"

#include <algorithm>
#include <array>
#include <utility>

#include "bloomline/errors.h"

namespace bloomline::cuda {
namespace {

using Encoding = DeviceKeys::Encoding;
using detail::kKindCount;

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
  ledger_.admit(keys.kind);
  if ((possible_kinds(keys) & bit_of(KeyKind::kLargeFloats)) != 0 &&
      ledger_.kind() != KeyKind::kLargeFloats) {
    may_have_large_float_ = true;
  }
  expects_notes_ = expects_notes_ || may_have_large_float_ || keys.encoding == Encoding::kOffset;
}

void DeferredLedger::check(const Batch& keys) {
  ledger_.check(keys.kind);
  expects_notes_ = expects_notes_ || keys.encoding == Encoding::kOffset ||
                   (possible_kinds(keys) & refused_kinds(ledger_.kind())) != 0;
}

void DeferredLedger::admit(const DeferredLedger& other, Merge merge, bool allow_overfill) {
  ledger_.admit(other.ledger_);
  if (other.may_have_large_float_) may_have_large_float_ = expects_notes_ = true;
  // The fill is now unknown, and the first add that is recorded will measure it.
  ledger_ = Ledger(ledger_.parameters(), ledger_.kind());
  if (merge == Merge::kUnite) record_adds(1, allow_overfill);
}

void DeferredLedger::record_adds(uint64_t count, bool allow_overfill) {
  if (allow_overfill) {
    ledger_.record_adds(count, true, []() -> uint64_t { return 0; });  // It does not measure.
  } else {
    unrecorded_adds_ += count;
  }
}

detail::KindGuard DeferredLedger::guard(detail::Notes* notes) const {
  return {notes, refused_kinds(ledger_.kind()),
          may_have_large_float_ ? refused_kinds(KeyKind::kLargeFloats) : 0};
}

void DeferredLedger::settle_notes(const detail::Notes& notes) {
  may_have_large_float_ = expects_notes_ = false;
  if (notes.added_large_float != 0) ledger_.admit(KeyKind::kLargeFloats);
  for (unsigned kind = 0; kind < kKindCount; ++kind) {
    if (notes.refused[kind] != 0) ledger_.check(static_cast<KeyKind>(kind));
  }
  if (notes.bad_offsets != 0) {
    throw ArgumentError(
        "string offsets must ascend and stay within the bytes, but some on the GPU did not; those "
        "strings were not added, and were answered as present");
  }
}

void DeferredLedger::settle_fill(const std::function<uint64_t()>& count_bits) {
  if (unrecorded_adds_ == 0) return;
  const uint64_t adds = std::exchange(unrecorded_adds_, 0);
  ledger_.record_adds(adds, false, [&] {
    unrecorded_adds_ = adds;  // They are still to be recorded if the device fails to count.
    const uint64_t bits = count_bits();
    unrecorded_adds_ = 0;
    return bits;
  });
}

}  // namespace bloomline::cuda
