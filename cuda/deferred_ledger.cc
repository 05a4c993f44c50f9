#include "cuda/deferred_ledger.h"

#include <algorithm>
#include <utility>

#include "bloomline/errors.h"
#include "bloomline/message.h"

namespace bloomline::cuda {
namespace {

using Encoding = DeviceKeys::Encoding;

// More keys than any filter holds. Recording this many adds forces a count of the set bits.
constexpr uint64_t kCountlessAdds = uint64_t{1} << 62;

constexpr KeyKind kPlainKinds[] = {KeyKind::kBytes, KeyKind::kIntegers, KeyKind::kFloats,
                                   KeyKind::kLargeFloats};

constexpr const char* kBadOffsets =
    "string offsets must ascend and stay within the bytes, but some on the GPU did not";
constexpr const char* kStartAgain = "clear it and add all keys again";

}  // namespace

void DeferredLedger::admit(const DeviceBatch& keys) {
  check_hashable(keys.kind);
  assumed_type_ = combine(assumed_type_, keys.kind);
  if (keys.validity == nullptr) ledger_.admit(keys.kind);
  if (keys.encoding == Encoding::kFloat && ledger_.kind() != KeyKind::kLargeFloats) {
    may_hold_large_float_ = true;
  }
  if (keys.encoding == Encoding::kOffset) may_lack_keys_ = true;
}

void DeferredLedger::check(const DeviceBatch& keys) {
  check_hashable(keys.kind);
  combine(assumed_type_, keys.kind);
  if (may_refuse(keys)) may_have_failed_query_ = true;
}

void DeferredLedger::admit(const KeyType& type) {
  ledger_.admit(type);
  assumed_type_ = ledger_.key_type();
}

void DeferredLedger::admit(const DeferredLedger& other, Merge merge, bool allow_overfill) {
  check_unspoiled();
  other.check_unspoiled();
  Ledger merged = Ledger::of_unknown_fill(ledger_.parameters(), ledger_.key_type());
  merged.admit(other.ledger_);
  assumed_type_ = combine(assumed_type_, other.assumed_type_);
  ledger_ = merged;
  may_hold_large_float_ = may_hold_large_float_ || other.may_hold_large_float_;
  may_lack_keys_ = may_lack_keys_ || other.may_lack_keys_;
  // A merge may add any number of keys, so the bits must be counted again.
  record_adds(kCountlessAdds, allow_overfill || merge == Merge::kIntersect);
}

void DeferredLedger::check_view() const {
  const bool holds_numbers = assumed_type_.column(0).family == Family::kNumbers;
  check_hashable(holds_numbers ? KeyKind::kIntegers : KeyKind::kBytes);
}

void DeferredLedger::check_unspoiled() const {
  if (spoiled_by_) std::rethrow_exception(spoiled_by_);
}

void DeferredLedger::check_hashable(KeyKind kind) const {
  check_unspoiled();
  const KeyKind held = assumed_type_.kind();
  const bool changes_text = kind == KeyKind::kBytes && assumed_type_.text().any();
  if (!changes_text && (held == KeyKind::kNone || is_plain(held))) return;
  throw KeyKindError(message("the keys held are ", to_string(assumed_type_),
                             ", which only the CPU can hash, so neither keys in GPU memory nor a "
                             "view can be used with this filter; pass the keys in host memory"));
}

bool DeferredLedger::may_refuse(const DeviceBatch& keys) const {
  if (keys.encoding == Encoding::kFloat) return !assumed_type_.takes_as_is(KeyKind::kLargeFloats);
  return keys.encoding == Encoding::kOffset ||
         (keys.kind == KeyKind::kIntegers && may_hold_large_float_);
}

detail::Guard DeferredLedger::guard(detail::Notes* notes) const {
  uint32_t refused_kinds = 0;
  for (const KeyKind kind : kPlainKinds) {
    if (!assumed_type_.takes_as_is(kind)) refused_kinds |= 1U << static_cast<unsigned>(kind);
  }
  return {notes, refused_kinds, may_hold_large_float_, may_lack_keys_};
}

bool DeferredLedger::expects_errors() const {
  return may_have_failed_query_ || may_lack_keys_ ||
         (may_hold_large_float_ && !assumed_type_.takes_as_is(KeyKind::kLargeFloats));
}

bool DeferredLedger::expects_notes() const {
  return expects_errors() || may_hold_large_float_ || assumed_type_ != ledger_.key_type();
}

void DeferredLedger::take_notes(const detail::Notes& notes) {
  may_hold_large_float_ = may_lack_keys_ = may_have_failed_query_ = false;
  if (notes.lost_keys != 0) {
    spoil(std::make_exception_ptr(
        ArgumentError(message(kBadOffsets, ", so the filter lacks keys; ", kStartAgain))));
  }
  for (const KeyKind kind : kPlainKinds) {
    try {
      if (notes.added[static_cast<unsigned>(kind)] != 0) ledger_.admit(kind);
    } catch (const KeyKindError& error) {
      spoil(std::make_exception_ptr(
          KeyKindError(message(error.what(), ". The filter holds both by now, so ", kStartAgain))));
    }
  }
  assumed_type_ = ledger_.key_type();

  for (const KeyKind kind : kPlainKinds) {
    try {
      if (notes.refused[static_cast<unsigned>(kind)] != 0) ledger_.check(kind);
    } catch (const KeyKindError&) {
      errors_.push_back(std::current_exception());
    }
  }
  if (notes.unread_queries != 0) {
    errors_.push_back(std::make_exception_ptr(
        ArgumentError(message(kBadOffsets, "; those strings were answered as present"))));
  }
}

void DeferredLedger::spoil(const std::exception_ptr& error) {
  errors_.push_back(error);
  spoiled_by_ = error;
}

void DeferredLedger::throw_next_error() {
  if (errors_.empty()) return check_unspoiled();
  const std::exception_ptr error = errors_.front();
  errors_.pop_front();
  std::rethrow_exception(error);
}

void DeferredLedger::record_adds(uint64_t count, bool allow_overfill) {
  uint64_t& adds = allow_overfill ? unchecked_adds_ : checked_adds_;
  adds = std::min(adds + count, kCountlessAdds);
}

void DeferredLedger::review_adds(const std::function<void()>& start_count) {
  ledger_.count_adds(std::exchange(unchecked_adds_, 0));
  if (checked_adds_ == 0) return;
  const bool is_count_due = ledger_.count_adds(checked_adds_);
  // If this throws, `checked_adds_` keeps its value, so the next call tries again.
  if (is_count_due) start_count();
  checked_adds_ = 0;
  expects_count_ = is_count_due;
  if (!is_count_due) ledger_.check_fill();
}

void DeferredLedger::take_count(uint64_t bits_set) {
  expects_count_ = false;
  try {
    ledger_.record_fill(bits_set, /*allow_overfill=*/false);
  } catch (const OverfillError&) {
    // The adds since the count began would only raise the same error again, so skip their check.
    record_adds(std::exchange(checked_adds_, 0), /*allow_overfill=*/true);
    throw;
  }
}

}  // namespace bloomline::cuda
