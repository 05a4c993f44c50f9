// A `Ledger` for keys that the host never sees.
#pragma once

#include <cstdint>
#include <functional>

#include "bloomline/ledger.h"
#include "cuda/kernels.h"

namespace bloomline::cuda {

/// Applies at once the rules that a batch's type decides. Those that its values decide wait for the
/// kernels' notes and for a count of the bits, which the owner brings. Not thread-safe.
class DeferredLedger {
 public:
  explicit DeferredLedger(const Ledger& ledger) : ledger_(ledger), assumed_kind_(ledger.kind()) {}

  /// Exact unless notes or a count are expected.
  [[nodiscard]] const Ledger& ledger() const { return ledger_; }

  /// Call before an add or a query. They throw `KeyKindError` as `Ledger`'s do.
  void admit(const Batch& keys);
  void check(const Batch& keys);
  /// Call before a union or an intersection.
  void admit(const DeferredLedger& other, Merge merge, bool allow_overfill);

  /// What a query must look out for.
  [[nodiscard]] detail::KindGuard guard(detail::Notes* notes) const;

  /// Whether the kernels so far may have left notes.
  [[nodiscard]] bool expects_notes() const { return expects_notes_; }
  /// Throws what the notes of all kernels so far call for.
  void take_notes(const detail::Notes& notes);

  /// Call with the number of keys of an add.
  void record_adds(uint64_t count, bool allow_overfill);
  /// Call once the adds are on their streams, and no count is expected. Calls `start_count` if they
  /// may have overfilled the filter, and throws `OverfillError` if it is known to be overfilled.
  void review_adds(const std::function<void()>& start_count);

  /// Whether a count of the bits has been started, and not yet taken.
  [[nodiscard]] bool expects_count() const { return expects_count_; }
  /// Throws `OverfillError` if the count calls for it.
  void take_count(uint64_t bits_set);

 private:
  Ledger ledger_;

  // The kind if no batch was all nulls and no float was large.
  KeyKind assumed_kind_;
  bool may_have_large_float_ = false;  // One that `ledger_` does not know of.
  bool expects_notes_ = false;

  // Keys that `ledger_` does not know of, by whether they were allowed to overfill.
  uint64_t allowed_adds_ = 0;
  uint64_t checked_adds_ = 0;
  bool expects_count_ = false;
};

}  // namespace bloomline::cuda
