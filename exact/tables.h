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

/// The tables do not know the key type. The caller must make sure that equal keys are encoded alike
/// in all inputs.
class Tables {
 public:
  Tables();

  [[nodiscard]] size_t size() const;
  [[nodiscard]] size_t size_bytes() const;

  /// Adds the keys. If it throws, some of them may be in.
  void insert(const Selection& keys, StringStorage storage, Marks marks, Crew& crew);
  /// Adds copies of the keys. If it throws, none of them is in.
  void insert_all_or_none(const Selection& keys, Marks marks, Crew& crew);

  /// Sets the bits of the keys that are present.
  void find(const Selection& keys, Bitmap& hits, Crew& crew) const;

  /// For one key of one column: a number, or a string. They return whether it was absent.
  bool insert_word(Form form, uint64_t word);
  bool insert_string(std::string_view key);

  [[nodiscard]] bool has_word(Form form, uint64_t word) const {
    const Route route = Route::of_word(form, word, seed_);
    if (route.lane == kStringLane) [[unlikely]] {
      return has_string(WordPart(form, word));
    }
    // Do not branch on whether the key is found: a wrong guess would hold up the caller's next
    // search. The one branch is for a full cache line that lacks the key, which is rare.
    const std::span lines = tables_[route.lane].lines();
    if (lines.empty()) return false;
    const Line& home = lines[home_of(route.hash, lines.size())];
    unsigned hits = 0;
    for (const uint64_t held : home.words) hits += held == route.hash ? 1 : 0;
    const bool is_full = home.words[kWordsPerLine - 1] != 0;
    if (hits >= (is_full ? 1U : 0U)) [[likely]] {
      return hits > 0;
    }
    return has<Slot::kWord>(route);
  }
  [[nodiscard]] bool has_string(std::string_view key) const {
    return has<Slot::kString>(Route::of_string(key, seed_));
  }

  /// Visits each key, encoded, in no particular order.
  void for_each(const KeyType& type, const std::function<void(std::string_view)>& visit) const;

 private:
  template <Slot kSlot>
  [[nodiscard]] bool has(const Route& route) const {
    const Search search{.slot = kSlot, .lines = tables_[route.lane].lines()};
    uint64_t* place = nullptr;
    return !search.lines.empty() &&
           search.settle<kSlot>(route.hash, route.second, place) == kPresent;
  }

  template <Slot kSlot>
  uint64_t* insert_one(const Route& route);

  uint64_t seed_;
  std::array<Table, kLaneCount> tables_;
  Store store_;
};

}  // namespace bloomline::exact
