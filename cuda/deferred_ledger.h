// The key type and the fill of a filter whose keys only the GPU can read.
#pragma once

#include <cstdint>
#include <deque>
#include <exception>
#include <functional>

#include "bloomline/ledger.h"
#include "cuda/kernels.h"

namespace bloomline::cuda {

/// A `Ledger` whose checks may finish later than the call that they are for. Not thread-safe.
///
/// Some checks need only a batch's type, such as strings against a filter of numbers. Those are
/// made at once. Others need the values, such as large floats against integers. The kernels record
/// what they saw in a `detail::Notes`, which the filter later copies to the host and passes to
/// `take_notes`. Whether the filter is overfilled is learnt in the same way, from `take_count`.
///
/// An add that proves faulty cannot be undone, so it *spoils* the filter: from then on, the `admit`
/// and `check` methods and `throw_next_error` all throw that add's error.
class DeferredLedger {
 public:
  explicit DeferredLedger(const Ledger& ledger)
      : ledger_(ledger), assumed_type_(ledger.key_type()) {}

  /// Up to date unless `expects_notes()` or `expects_count()` is true.
  [[nodiscard]] const Ledger& ledger() const { return ledger_; }

  /// Call `admit` before an add, and `check` before a query. They throw `KeyKindError` as those of
  /// `Ledger` do, and also if the device cannot hash keys of the filter's type.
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
  /// Tells a query kernel which keys could miss, so that it answers "present" for them.
  [[nodiscard]] detail::Guard guard(detail::Notes* notes) const;

  /// Whether the kernels launched so far may have noted an error.
  [[nodiscard]] bool expects_errors() const;
  /// Whether they may have noted an error, or something that changes the key type.
  [[nodiscard]] bool expects_notes() const;
  /// Call with the notes of all kernels so far, and then call `throw_next_error`.
  void take_notes(const detail::Notes& notes);
  /// Throws the first error in the notes that has not been thrown yet.
  void throw_next_error();

  /// Call with the number of keys of an add.
  void record_adds(uint64_t count, bool allow_overfill);
  /// Call after the adds are enqueued, while `expects_count()` is false. Calls `start_count` if
  /// they may have overfilled the filter, and throws `OverfillError` if it is known to be
  /// overfilled.
  void review_adds(const std::function<void()>& start_count);

  /// Whether the device is counting the filter's set bits, and `take_count` has not had the result.
  [[nodiscard]] bool expects_count() const { return expects_count_; }
  /// Throws `OverfillError` if so many set bits mean that the filter is overfilled.
  void take_count(uint64_t bits_set);

 private:
  void check_hashable(KeyKind kind) const;
  void spoil(const std::exception_ptr& error);

  Ledger ledger_;

  // What may have happened on the device since the last `take_notes`.
  KeyType assumed_type_;               // The type if no batch was all nulls and no float was large.
  bool may_hold_large_float_ = false;  // A large float that `ledger_` has not heard of.
  bool may_lack_keys_ = false;
  bool may_have_failed_query_ = false;

  std::deque<std::exception_ptr> errors_;  // Not yet thrown.
  std::exception_ptr spoiled_by_;

  // Adds that `ledger_` has not counted yet. The unchecked ones had `allow_overfill`.
  uint64_t unchecked_adds_ = 0;
  uint64_t checked_adds_ = 0;
  bool expects_count_ = false;
};

}  // namespace bloomline::cuda
