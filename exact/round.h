// A *round* takes some rows of a pass through a table: it sorts their keys by slice, and then one
// thread searches each slice.
#pragma once

#include <cstddef>

#include "exact/pass.h"
#include "exact/sorted_keys.h"
#include "exact/store.h"
#include "exact/table.h"

namespace bloomline::exact {

/// Whether a table copies its strings. A table that lives for one call can point to the caller's.
enum class StringStorage { kCopied, kBorrowed };

/// Points the slots of the strings that were just inserted at copies of them, for which the store
/// must have room. `places` are those that `Probes::settle` gave.
void copy_new_strings(const Entries& entries, uint64_t* const* places, Store& store);

/// The constructor and `make_room` take all the memory that a round needs, and change no key. The
/// other calls cannot fail. A pass has one round at a time.
class Round {
 public:
  /// Reads and sorts the keys of `rows`, for a table of about `line_count` cache lines. Keys that
  /// the table `known` already has are marked at once, and not sorted.
  Round(Pass& pass, Range rows, size_t line_count, const Table* known = nullptr, Marks marks = {});

  /// Makes room for all the round's keys. If the table must grow, it gets room for at least
  /// `expected` keys in all.
  void make_room(Table& table, size_t expected, Store& store, StringStorage storage);

  void insert(Table& table);
  void find(const Table& table);

  void mark(Marks marks) const { keys_.mark(marks); }

 private:
  Round(Pass& pass, const SortedKeys::Plan& plan);

  size_t search_slices(const Search& whole);
  [[nodiscard]] Tally settle(const Search& search, const Entries& entries) const;

  Pass& pass_;
  const Probes& probes_ = probes();
  SortedKeys keys_;
  Store* store_ = nullptr;  // If new strings are to be copied.
};

}  // namespace bloomline::exact
