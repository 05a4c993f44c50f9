// Exact answers for dictionary columns, such as pandas categoricals, from their codes.
//
// Rows with the same codes have the same key. So only the first of them needs a look at its values,
// and the answers for the other rows follow from that one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <span>
#include <vector>

#include "bloomline/chunks.h"
#include "bloomline/key_type.h"

namespace bloomline::exact {

/// Finds the first row with each code or, for several columns, with each combination of codes. It
/// points to the chunks, which must outlive it.
class FirstRows {
 public:
  /// Whether all columns are dictionaries, with few enough values for their rows.
  static bool can_speed_up(const Chunks& chunks, const KeyOptions& key_options);

  /// For chunks that `can_speed_up`.
  explicit FirstRows(const Chunks& chunks);
  FirstRows(const FirstRows&) = delete;
  FirstRows& operator=(const FirstRows&) = delete;

  /// Those rows in their order. Two of them may still have equal keys, but none is null.
  [[nodiscard]] Chunks keys() const { return keys_; }

  /// Whether `keys()` are known to be distinct without comparing them. That is so if each column
  /// has one dictionary, whose values are ascending integers.
  [[nodiscard]] bool are_distinct() const;

  // Both turn the answers for `keys()` into a flag for each row of the chunks, and return the
  // number of flags that are set.
  size_t spread_repeats(std::span<const uint8_t> repeats, uint8_t* flags) const;
  size_t spread_hits(std::span<const uint8_t> hits, bool invert, uint8_t* flags,
                     unsigned thread_limit) const;

 private:
  // Neighbouring chunks with the same dictionaries.
  struct Group {
    std::span<const Keys> chunks;
    std::vector<uint32_t> row_codes = {};  // Those that occur, in the order of their first rows.
    std::vector<Keys> columns = {};        // The keys of those rows.
  };
  // The codes of one column of a group's first rows.
  struct Indices {
    std::vector<uint32_t> codes;
    std::vector<uint8_t> validity;
    Keys keys = Keys::nulls(0);
  };

  void find_first_rows(Group& group, size_t first_row);
  void add_columns(Group& group);

  std::deque<Group> groups_;
  std::deque<Indices> indices_;
  std::vector<Keys> keys_;
  std::vector<uint64_t> rows_;  // The row of each of `keys_`, counted across all chunks.
};

}  // namespace bloomline::exact
