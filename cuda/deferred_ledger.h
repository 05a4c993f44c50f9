// A `Ledger` for keys that the host never sees.
#pragma once

#include <cstdint>
#include <functional>

#include "bloomline/ledger.h"
#include "cuda/kernels.h"

namespace bloomline::cuda {

/// Applies at once the rules that a batch's type decides. Those that its values decide are left to
/// the `settle` calls, which the owner makes when it may wait for the device. Not thread-safe.
class DeferredLedger {
 public:
  explicit DeferredLedger(const Ledger& ledger) : ledger_(ledger) {}

  /// Exact once settled. Before that `kFloats` may stand for `kLargeFloats`.
  [[nodiscard]] const Ledger& ledger() const { return ledger_; }

  /// Call before an add or a query. They throw `KeyKindError` as `Ledger`'s do.
  void admit(const Batch& keys);
  void check(const Batch& keys);
  /// Call before a union or an intersection.
  void admit(const DeferredLedger& other, Merge merge, bool allow_overfill);

  /// Call with the number of keys of an add.
  void record_adds(uint64_t count, bool allow_overfill);

  /// What a query must look out for.
  [[nodiscard]] detail::KindGuard guard(detail::Notes* notes) const;

  /// Whether the kernels so far may have left notes.
  [[nodiscard]] bool expects_notes() const { return expects_notes_; }

  /// Throws what the notes of all kernels so far call for.
  void settle_notes(const detail::Notes& notes);

  /// Throws `OverfillError` if the adds so far call for it.
  void settle_fill(const std::function<uint64_t()>& count_bits);

 private:
  Ledger ledger_;
  uint64_t unrecorded_adds_ = 0;
  bool may_have_large_float_ = false;  // One that `ledger_` does not know of.
  bool expects_notes_ = false;
};

}  // namespace bloomline::cuda
