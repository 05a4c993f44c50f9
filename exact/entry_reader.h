// Turns the rows of an input into entries: keys in the form that a table's slots hold.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "bloomline/key_encoder.h"
#include "exact/input.h"
#include "exact/lanes.h"
#include "exact/probes.h"
#include "exact/store.h"
#include "exact/table.h"

namespace bloomline::exact {

/// Reads one column as 64-bit integers, straight from its array where it can.
class WordReader {
 public:
  /// The words of the rows, which are good until the next call. Unless every value is of
  /// `Form::kSigned`, it returns null, and `values()` has their words and forms.
  const uint64_t* read(const Run& run, size_t column);

  [[nodiscard]] const Values& values() const { return values_; }

 private:
  Values values_;
};

/// One thread's reader. It makes entries of the keys of one lane, and skips the others.
class EntryReader {
 public:
  EntryReader(const Selection& selection, Lane lane, uint64_t seed);

  /// Calls `visit(entries, block_start)` for the entries of the rows, which start at a block. Each
  /// call has from 1 to `kMostProbed` entries, all from the block that starts at `block_start`.
  template <class Visit>
  void for_each_run(Range rows, Crew& crew, const Visit& visit) {
    const Blocks blocks(rows);
    for (size_t block = 0; block < blocks.size(); ++block) {
      if (block > 0) crew.check_interrupt();
      for (Range unread = blocks[block]; unread.size() > 0;) {
        read(unread);
        if (entries_.size > 0) visit(entries_, blocks[block].begin);
      }
    }
  }

  /// While `visit` runs, the row of each entry, counted from the start of its block.
  [[nodiscard]] uint16_t* rows() { return rows_.data(); }

  /// The lanes of all the keys that were read, whether or not they became entries.
  [[nodiscard]] Lanes lanes_seen() const { return lanes_seen_; }

  /// Whether the entries of all strings since `forget_strings` point into the caller's arrays.
  [[nodiscard]] bool is_borrowing() const { return is_borrowing_; }
  /// Frees the strings that this reader had to make, such as encoded keys.
  void forget_strings();

 private:
  void read(Range& rows);
  bool read_words(const Run& run);
  void read_mixed_words(const Run& run, const uint64_t* firsts, const uint64_t* seconds);
  bool read_many_words(const Run& run);
  bool read_strings_in_place(const Run& run);
  void read_encoded(const Run& run);
  template <class StringAt>
  void append_strings(const Run& run, const StringAt& string_at);
  void keep_strings_from(size_t first);
  void append_rows(const Run& run);

  // Keeps the entry only if it is of this lane, without a branch.
  void append(const Run& run, size_t i, const Route& route) {
    entries_.hashes[entries_.size] = route.hash;
    if (entries_.seconds != nullptr) entries_.seconds[entries_.size] = route.second;
    rows_[entries_.size] = (run.chunk_start + run.rows[i]) & row_mask_;
    entries_.size += route.lane == lane_ ? 1 : 0;
    lanes_seen_ |= bit_of(route.lane);
  }

  const Selection& selection_;
  const Probes& probes_ = probes();
  Lane lane_;
  Layout layout_;
  uint64_t seed_;
  size_t row_mask_ = tuning().block_rows - 1;

  EntryArrays arrays_;
  std::array<uint16_t, kMostProbed> rows_;
  Entries entries_;
  Lanes lanes_seen_ = 0;
  bool is_borrowing_ = true;

  std::array<WordReader, 2> columns_;
  KeyEncoder encoder_;
  Store strings_;
};

}  // namespace bloomline::exact
