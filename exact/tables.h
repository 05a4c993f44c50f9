// The distinct keys of a set, in one table for each lane.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>

#include "exact/lanes.h"
#include "exact/round.h"
#include "exact/store.h"
#include "exact/table.h"

namespace bloomline::exact {

/// It does not know its key type. The types of all inputs must give their keys one encoding.
class Tables {
 public:
  Tables();

  [[nodiscard]] size_t size() const;
  [[nodiscard]] size_t size_bytes() const;

  /// Adds the keys. If it throws, some of them may be in.
  void insert(const Selection& keys, Keeping keeping, Marks marks, Crew& crew);
  /// Adds copies of the keys. If it throws, none of them is in.
  void insert_all_or_none(const Selection& keys, Marks marks, Crew& crew);

  /// Sets the bits of the keys that are present.
  void find(const Selection& keys, Bitmap& hits, Crew& crew) const;

  /// For a key of one column that is neither null nor wide. It returns whether the key was absent.
  bool insert_one(const Value& value);
  [[nodiscard]] bool find_one(const Value& value) const;

  /// Visits each key, encoded, in no particular order.
  void for_each(const KeyType& type, const std::function<void(std::string_view)>& visit) const;

 private:
  using WordPart = std::array<char, kWordPartBytes>;
  Route route_of(const Value& value, WordPart& room) const;

  uint64_t seed_;
  std::array<Table, kLaneCount> tables_;
  Store store_;
};

}  // namespace bloomline::exact
