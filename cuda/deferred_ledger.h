// A `Ledger` for keys that the host never sees.
#pragma once

#include <cstdint>
#include <deque>
#include <exception>
#include <functional>

#include "bloomline/ledger.h"
#include "cuda/kernels.h"

namespace bloomline::cuda {

/// Applies at once the rules that a batch's type decides. Those that its values decide wait for the
/// kernels' notes and for a count of the bits, which the owner brings. Not thread-safe.
///
/// An add that turns out to have gone wrong cannot be taken back, so it spoils the filter: from
/// then on every method that admits, checks or throws errors throws that add's error.
class DeferredLedger {
 public:
  explicit DeferredLedger(const Ledger& ledger)
      : ledger_(ledger), assumed_type_(ledger.key_type()) {}

  /// Exact unless notes or a count are expected.
  [[nodiscard]] const Ledger& ledger() const { return ledger_; }

  /// Call before an add or a query. They throw `KeyKindError` as `Ledger`'s do, and also if the
  /// device cannot hash keys of the filter's type.
  void admit(const DeviceBatch& keys);
  void check(const DeviceBatch& keys);
  /// Call before an add of host keys, with their `Batch::type()`, when no notes are expected.
  void admit(const KeyType& type);
  /// Call before a union or an intersection.
  void admit(const DeferredLedger& other, Merge merge, bool allow_overfill);
  /// Throws `KeyKindError` unless the device can hash keys of the filter's type.
  void check_view() const;
  void check_unspoiled() const;

  /// Whether only the device can tell if these keys are refused.
  [[nodiscard]] bool may_refuse(const DeviceBatch& keys) const;
  /// What a query must look out for.
  [[nodiscard]] detail::Guard guard(detail::Notes* notes) const;

  /// Whether the kernels so far may have left notes of an error; or any notes that matter.
  [[nodiscard]] bool expects_errors() const;
  [[nodiscard]] bool expects_notes() const;
  /// Call with the notes of all kernels so far, and then call `throw_next_error`.
  void take_notes(const detail::Notes& notes);
  /// Throws the first error in the notes that has not been thrown yet.
  void throw_next_error();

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
  void check_hashable(KeyKind kind) const;
  void spoil(const std::exception_ptr& error);

  Ledger ledger_;

  // What the host has not seen yet.
  KeyType assumed_type_;               // The type if no batch was all nulls and no float was large.
  bool may_hold_large_float_ = false;  // One that `ledger_` does not know of.
  bool may_lack_keys_ = false;
  bool may_have_failed_query_ = false;

  std::deque<std::exception_ptr> errors_;  // Not yet thrown.
  std::exception_ptr spoiled_by_;

  // Keys that `ledger_` does not know of, by whether they were allowed to overfill.
  uint64_t allowed_adds_ = 0;
  uint64_t checked_adds_ = 0;
  bool expects_count_ = false;
};

}  // namespace bloomline::cuda
