// A filter's parameters, key type and count of adds, and the checks of types and of overfilling.
#pragma once

#include <concepts>
#include <cstdint>
#include <optional>

#include "bloomline/key_type.h"
#include "bloomline/model.h"
#include "bloomline/sizing.h"

namespace bloomline {

class Ledger {
 public:
  /// For an empty filter. Throws `ArgumentError` for parameters that no filter can have.
  explicit Ledger(const Parameters& parameters, const KeyType& key_type = {});
  /// For a filter whose bits were loaded or copied, so that the number of its keys is unknown.
  static Ledger of_unknown_fill(const Parameters& parameters, const KeyType& key_type);

  [[nodiscard]] const Parameters& parameters() const { return parameters_; }
  [[nodiscard]] const Shape& shape() const { return parameters_.shape; }
  [[nodiscard]] const KeyType& key_type() const { return key_type_; }
  [[nodiscard]] KeyKind kind() const { return key_type_.kind(); }

  /// Whether such keys can be looked up with no further check: `KeyType::takes_as_is`, cached.
  [[nodiscard]] bool queries_as_is(KeyKind plain_kind) const {
    return (queried_as_is_ >> static_cast<unsigned>(plain_kind) & 1) != 0;
  }
  /// The same, where adding such keys would also leave the key type as it is.
  [[nodiscard]] bool adds_as_is(KeyKind plain_kind) const {
    return (added_as_is_ >> static_cast<unsigned>(plain_kind) & 1) != 0;
  }

  /// Call before querying plain numbers or strings. Throws `KeyKindError` if their type is refused.
  void check(KeyKind plain_kind) const {
    if (!queries_as_is(plain_kind)) combine(key_type_, plain_kind);
  }

  /// Call before an add. Checks as `check` does, and records the kind in the key type.
  void admit(KeyKind plain_kind) {
    if (!adds_as_is(plain_kind)) set_key_type(combine(key_type_, plain_kind));
  }

  /// The same, for the `type()` of a `Batch`.
  void admit(const KeyType& given) {
    if (given != key_type_) set_key_type(combine(key_type_, given));
  }

  /// Call before a union or an intersection: as above, and throws `ArgumentError`, naming the
  /// difference, unless the shapes are equal.
  void admit(const Ledger& other);

  /// Call after an add of `count` keys. Throws `OverfillError` if the filter is overfilled and that
  /// is not allowed. `count_bits` is not called until more keys than the capacity were added, and
  /// from then on only once enough have come to make a difference.
  template <std::invocable CountBits>
  void record_adds(uint64_t count, bool allow_overfill, const CountBits& count_bits) {
    const bool is_fill_due = count_adds(count);
    if (allow_overfill) return;
    if (is_fill_due) [[unlikely]] {
      measure(count_bits());
    }
    check_fill();
  }

  /// Only counts the adds, for a caller that cannot count the set bits at once. Returns true if the
  /// filter may now be overfilled. The caller must then count the bits, and call `record_fill`.
  bool count_adds(uint64_t count) {
    const bool is_fill_due = count > adds_until_measure_;
    adds_until_measure_ = is_fill_due ? 0 : adds_until_measure_ - count;
    return is_fill_due;
  }

  /// Throws `OverfillError` if the filter was overfilled when its bits were last counted.
  void check_fill() const {
    if (overfill_) throw_overfill();
  }

  /// Call when the filter is known to have `bits_set` bits set. Throws as `record_adds` does.
  void record_fill(uint64_t bits_set, bool allow_overfill);

 private:
  void set_key_type(KeyType key_type);
  void measure(uint64_t bits_set);
  [[noreturn]] void throw_overfill() const;

  Parameters parameters_;
  uint8_t queried_as_is_ = 0;  // A bit for each plain kind.
  uint8_t added_as_is_ = 0;
  uint64_t adds_until_measure_ = 0;
  std::optional<Fill> overfill_;  // The last measurement, if it was over the limit.
  KeyType key_type_;
};

}  // namespace bloomline
