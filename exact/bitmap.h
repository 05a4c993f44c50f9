// One bit for each row of an input. Every answer is gathered in this form first.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "bloomline/answers.h"
#include "bloomline/memory.h"
#include "bloomline/parallel.h"
#include "exact/crew.h"
#include "exact/table.h"
#include "exact/tuning.h"

namespace bloomline::exact {

class Bitmap {
 public:
  /// All bits are clear.
  explicit Bitmap(size_t size) : size_(size), memory_(divide_up(size, 64) * sizeof(uint64_t)) {
    memory_.claim_pages();
  }

  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] std::span<uint64_t> words() const { return memory_.as<uint64_t>(); }
  [[nodiscard]] std::span<uint8_t> bytes() const { return memory_.as<uint8_t>(); }

  void invert();

  /// Sets bit `first + row` for up to `kMostProbed` rows, which ascend.
  void set(size_t first, std::span<const uint16_t> rows);

  /// Writes the bits in the caller's form, and returns the number that are set. It cannot fail.
  size_t deliver(Answers answers, const Crew& crew) const;
  [[nodiscard]] size_t count(const Crew& crew) const { return deliver({}, crew); }
  /// Counts the set bits of `rows`. They must start at a multiple of 64, and end at one or at the
  /// end of the bitmap.
  [[nodiscard]] size_t count_in(Range rows) const;

 private:
  size_t size_;
  Memory memory_;
};

/// Says where answers go: each row whose search ended with `outcome` gets its bit set in `bitmap`.
/// With no bitmap, the answers are dropped.
struct Marks {
  Bitmap* bitmap = nullptr;
  Outcome outcome = kPresent;

  /// Marks row `block_start + rows[i]` if `outcomes[i]` is the wanted one. The rows ascend. Threads
  /// may mark different blocks at once.
  void mark(size_t block_start, const uint16_t* rows, std::span<const uint8_t> outcomes) const;
};

}  // namespace bloomline::exact
