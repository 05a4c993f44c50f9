// Exact answers for a dictionary column, such as a pandas categorical, from its codes.
//
// Rows with one code have one value. So only the first row of each code needs a look at its value,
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

/// The first row of each code in some chunks. It is a view of them.
class FirstRows {
 public:
  /// Whether the chunks are one column of dictionaries, with few values for their rows.
  static bool suit(const Chunks& chunks, const KeyOptions& key_options);

  /// For chunks that `suit`.
  explicit FirstRows(const Chunks& chunks);
  FirstRows(const FirstRows&) = delete;
  FirstRows& operator=(const FirstRows&) = delete;

  /// Those rows in their order. Two of them may still have equal values, but none is null.
  [[nodiscard]] Chunks keys() const { return keys_; }

  // These take a flag for each of `keys()`, write one for each row of the chunks, and return the
  // number that are set.
  size_t spread_repeats(std::span<const uint8_t> repeats, uint8_t* flags) const;
  size_t spread_hits(std::span<const uint8_t> hits, bool invert, uint8_t* flags,
                     unsigned thread_limit) const;

 private:
  // Neighbouring chunks with the same dictionary.
  struct Group {
    std::span<const Keys> chunks;
    std::vector<uint32_t> codes = {};  // Those that occur, by their first rows.
    Keys code_keys = Keys::nulls(0);
  };

  void find_codes(Group& group, size_t first_row);

  std::deque<Group> groups_;
  std::vector<Keys> keys_;
  std::vector<uint64_t> rows_;  // The number of each of `keys_`, counted across all chunks.
};

}  // namespace bloomline::exact
