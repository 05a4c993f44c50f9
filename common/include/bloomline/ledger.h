// What a filter knows besides its lines, and the rules that follow from it. Both backends keep one.
#pragma once

#include <concepts>
#include <cstdint>
#include <optional>

#include "bloomline/key_kind.h"
#include "bloomline/model.h"
#include "bloomline/sizing.h"

namespace bloomline {

class Ledger {
 public:
  /// For an empty filter. Throws `ArgumentError` for parameters that no filter can have.
  explicit Ledger(const Parameters& parameters);
  /// For lines that come from elsewhere, and whose fill is therefore unknown.
  Ledger(const Parameters& parameters, KeyKind kind);

  [[nodiscard]] const Parameters& parameters() const { return parameters_; }
  [[nodiscard]] const Shape& shape() const { return parameters_.shape; }
  [[nodiscard]] KeyKind kind() const { return kind_; }

  /// Call before a query. Throws `KeyKindError` if such keys could silently miss.
  void check(KeyKind given) const {
    if (given != kind_) combine(kind_, given);
  }

  /// Call before an add: as `check`, and notes the kind.
  void admit(KeyKind given) {
    if (given != kind_) kind_ = combine(kind_, given);
  }

  /// Call before a union or an intersection: as above, and throws `ArgumentError`, naming the
  /// difference, unless the shapes are equal.
  void admit(const Ledger& other);

  /// Call after an add of `count` keys. Throws `OverfillError` if the filter is overfilled and that
  /// is not allowed. `count_bits` is not called until more keys than the capacity were added, and
  /// from then on only once enough have come to make a difference.
  template <std::invocable CountBits>
  void record_adds(uint64_t count, bool allow_overfill, const CountBits& count_bits) {
    if (count <= adds_until_measure_) [[likely]] {
      adds_until_measure_ -= count;
    } else if (allow_overfill) {
      adds_until_measure_ = 0;
    } else {
      measure(count_bits());
    }
    if (overfill_ && !allow_overfill) throw_overfill();
  }

  /// Call after a union or an intersection that left `bits_set` bits set. Throws as above.
  void record_fill(uint64_t bits_set, bool allow_overfill);

 private:
  void measure(uint64_t bits_set);
  [[noreturn]] void throw_overfill() const;

  Parameters parameters_;
  KeyKind kind_ = KeyKind::kNone;
  uint64_t adds_until_measure_ = 0;
  std::optional<Fill> overfill_;  // The last measurement, if it was over the limit.
};

}  // namespace bloomline
