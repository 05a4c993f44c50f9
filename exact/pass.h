// One reading of an input for one lane, on all the threads that are worth starting.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "bloomline/memory.h"
#include "exact/bitmap.h"
#include "exact/crew.h"
#include "exact/entry_reader.h"
#include "exact/input.h"
#include "exact/store.h"
#include "exact/table.h"

namespace bloomline::exact {

/// Whether a table may point into the caller's arrays, where it does not outlive the call.
enum class Keeping { kCopied, kBorrowed };

class Pass {
 public:
  Pass(const Selection& selection, Lane lane, uint64_t seed, Crew& crew)
      : selection_(selection), lane_(lane), seed_(seed), crew_(crew) {}

  /// Searches the table for each key of the lane.
  void find(const Table& table, Marks marks);

  /// Inserts each key of the lane, and grows the table as it goes. If it throws, some are in.
  void insert(Table& table, Store& store, Keeping keeping, Marks marks);

  /// The lanes of all the keys that were read so far.
  [[nodiscard]] Lanes lanes_seen() const;

 private:
  friend class Round;

  void find_directly(const Table& table, Marks marks);
  /// The rows from `first` on that have about `keys` selected ones. They end at a block.
  [[nodiscard]] Range next_rows(size_t first, size_t keys) const;
  [[nodiscard]] size_t most_round_keys(size_t line_count) const;

  [[nodiscard]] unsigned threads_for(size_t keys) const;
  /// The same, and each of them can then have a `reader`.
  unsigned start_threads(size_t keys);
  EntryReader& reader(unsigned worker);
  std::span<std::byte> scratch(size_t bytes);

  const Selection& selection_;
  Lane lane_;
  uint64_t seed_;
  Crew& crew_;
  std::vector<std::unique_ptr<EntryReader>> readers_;
  Memory scratch_;
};

}  // namespace bloomline::exact
