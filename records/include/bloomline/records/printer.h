// Scanning an input, and writing some of its records.
#pragma once

#include <atomic>
#include <cstdint>
#include <vector>

#include "bloomline/records/output.h"
#include "bloomline/records/scan.h"

namespace bloomline::records {

/// Ends a scan by printing the records whose flags are set, or those whose flags are clear.
class Printer {
 public:
  enum class Select : uint8_t { kUnflagged = 0, kFlagged = 1 };
  /// What becomes of a record whose key is null.
  enum class Keyless { kAsFlagged, kKeep, kDrop };

  /// With no `destination` it only counts.
  Printer(Destination* destination, Select select, Keyless keyless = Keyless::kAsFlagged)
      : destination_(destination), select_(select), keyless_(keyless) {}

  /// Scans `input` with these steps, then prints the blocks that they did not skip.
  ScanResult scan(const Input& input, const Pass& pass, std::vector<Step> steps);

  /// Throws if this input cannot be written to the destination, as when two headers differ. `scan`
  /// checks that too, so call this only to fail before long work.
  void prepare(const Input& input);

  /// The numbers of records so far: all that were read, those selected, and those without a key
  /// that `Keyless` kept or dropped.
  [[nodiscard]] uint64_t read_count() const { return read_count_; }
  [[nodiscard]] uint64_t count() const { return count_; }
  [[nodiscard]] uint64_t keyless_count() const { return keyless_count_; }

  // The parts of `scan`, for blocks that are put aside and printed later.

  [[nodiscard]] bool only_counts() const { return destination_ == nullptr; }
  /// The flag of the records that are printed.
  [[nodiscard]] uint8_t selected() const { return static_cast<uint8_t>(select_); }
  /// Sets the flags of the records without a key, as `Keyless` says, and counts them.
  void decide_keyless(Block& block);
  /// Moves the selected records to the front of the buffer, and makes them the block's text.
  void gather(Block& block) const;
  /// Prints a gathered block, of whose `read` records `selected` are left.
  void print(const Block& block, uint64_t read, uint64_t selected);

 private:
  Destination* destination_;
  Select select_;
  Keyless keyless_;
  bool is_prepared_ = false;
  bool was_repeatable_ = false;
  std::atomic<uint64_t> read_count_ = 0;
  std::atomic<uint64_t> count_ = 0;
  std::atomic<uint64_t> keyless_count_ = 0;
};

}  // namespace bloomline::records
