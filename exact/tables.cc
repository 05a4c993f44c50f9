#include "exact/tables.h"

#include <algorithm>
#include <optional>

#include "exact/round.h"
#include "exact/strategies.h"
#include "exact/tuning.h"

namespace bloomline::exact {
namespace {

// The number whose product with an odd one is 1, modulo 2^64. Each step doubles the correct bits.
constexpr uint64_t inverse_of(uint64_t odd) {
  uint64_t inverse = odd;
  for (int step = 0; step < 5; ++step) inverse *= 2 - odd * inverse;
  return inverse;
}

constexpr uint64_t unmix(uint64_t x) {
  constexpr uint64_t kFirst = inverse_of(spec::kMixFirst);
  constexpr uint64_t kSecond = inverse_of(spec::kMixSecond);
  x = (x ^ (x >> spec::kMixShift)) * kSecond;
  x = (x ^ (x >> spec::kMixShift)) * kFirst;
  return x ^ (x >> spec::kMixShift);
}
static_assert(unmix(spec::mix(spec::kGoldenStep)) == spec::kGoldenStep);

}  // namespace

Tables::Tables()
    : seed_(draw_seed()),
      tables_{Table(slot_of(kSignedLane)), Table(slot_of(kUnsignedLane)),
              Table(slot_of(kFloatLane)), Table(slot_of(kPairLane)), Table(slot_of(kStringLane))} {}

size_t Tables::size() const {
  size_t size = 0;
  for (const Table& table : tables_) size += table.size();
  return size;
}

size_t Tables::size_bytes() const {
  size_t bytes = store_.size_bytes();
  for (const Table& table : tables_) bytes += Memory::footprint(table.size_bytes());
  return bytes;
}

void Tables::insert(const Selection& keys, StringStorage storage, Marks marks, Crew& crew) {
  if (keys.count() == 0) return;
  for_each_lane(keys.input().type(), [&](Lane lane) {
    Pass pass(keys, lane, seed_, crew);
    insert_in_rounds(pass, tables_[lane], store_, storage, marks);
    return pass.lanes_seen();
  });
}

void Tables::insert_all_or_none(const Selection& keys, Marks marks, Crew& crew) {
  if (keys.count() == 0) return;
  // Many keys go into a copy of the tables, which costs little compared with adding them.
  if (size() == 0 || keys.count() > std::max(size() / 2, first_round_keys())) {
    Tables copy(*this);
    copy.insert(keys, StringStorage::kCopied, marks, crew);
    *this = std::move(copy);
    return;
  }

  // Fewer keys go in one round for each lane, and all that can fail is done before any key goes in.
  std::array<std::optional<Pass>, kLaneCount> passes;
  std::array<std::optional<Round>, kLaneCount> rounds;
  for_each_lane(keys.input().type(), [&](Lane lane) {
    Table& table = tables_[lane];
    Pass& pass = passes[lane].emplace(keys, lane, seed_, crew);
    Round& round = rounds[lane].emplace(pass, Range{0, keys.input().size()},
                                        table.lines_for(table.size() + keys.count()));
    round.make_room(table, 0, store_, StringStorage::kCopied);
    return pass.lanes_seen();
  });
  for (size_t lane = 0; lane < kLaneCount; ++lane) {
    if (!rounds[lane]) continue;
    rounds[lane]->insert(tables_[lane]);
    rounds[lane]->mark(marks);
  }
}

void Tables::find(const Selection& keys, Bitmap& hits, Crew& crew) const {
  Lanes possible = keys.count() > 0 ? ~Lanes{0} : 0;
  for (size_t number = 0; number < kLaneCount; ++number) {
    const auto lane = static_cast<Lane>(number);
    if (tables_[lane].size() == 0 || (possible & bit_of(lane)) == 0) continue;
    Pass pass(keys, lane, seed_, crew);
    find_all(pass, tables_[lane], {&hits, kPresent});
    possible = pass.lanes_seen();
  }
}

// Returns the key's slot if the key is new, and else null.
template <Slot kSlot>
[[gnu::always_inline]] inline uint64_t* Tables::insert_one(const Route& route) {
  Table& table = tables_[route.lane];
  if (table.size() >= table.capacity()) [[unlikely]] {
    Crew crew({.threads = 1});
    table.resize(table.lines_for(2 * table.size() + 1), crew);
  }
  uint64_t* place = nullptr;
  const Search search{.slot = kSlot, .lines = table.lines(), .inserts = true};
  if (search.settle<kSlot>(route.hash, route.second, place) == kPresent) return nullptr;
  table.count_inserted(1);
  return place;
}

bool Tables::insert_word(Form form, uint64_t word) {
  const Route route = Route::of_word(form, word, seed_);
  if (route.lane == kStringLane) return insert_string(WordPart(form, word));
  return insert_one<Slot::kWord>(route) != nullptr;
}

bool Tables::insert_string(std::string_view key) {
  const Route route = Route::of_string(key, seed_);
  store_.reserve(key.size());
  uint64_t* const place = insert_one<Slot::kString>(route);
  if (place == nullptr) return false;
  char* const copy = store_.take(key.size());
  key.copy(copy, key.size());
  place[kSecondWord] = address_of(copy);
  return true;
}

void Tables::for_each(const KeyType& type,
                      const std::function<void(std::string_view)>& visit) const {
  for (const Lane lane : {kSignedLane, kUnsignedLane, kFloatLane}) {
    tables_[lane].for_each([&](uint64_t hash, uint64_t /*second*/) {
      visit(WordPart(form_of(lane), unmix(hash) - seed_));
    });
  }
  std::array<char, 2 * kEncodedWordBytes> key;
  const bool has_parts = layout_of(type) == Layout::kTwoColumns;
  tables_[kPairLane].for_each([&](uint64_t hash, uint64_t second) {
    const std::array words = {unmix(hash) - word_hash(second, seed_), second};
    if (!has_parts) return visit({reinterpret_cast<const char*>(words.data()), sizeof words});
    char* const middle = put_part({Form::kSigned, 0, words[0]}, key.data());
    visit({key.data(), put_part({Form::kSigned, 0, words[1]}, middle)});
  });
  // Each string is prefetched a few turns before it is visited, so that the cache misses overlap.
  std::array<std::string_view, 16> waiting;
  size_t turn = 0;
  tables_[kStringLane].for_each([&](uint64_t hash, uint64_t address) {
    __builtin_prefetch(bytes_at(address));
    if (turn >= waiting.size()) visit(waiting[turn % waiting.size()]);
    waiting[turn++ % waiting.size()] = string_of(hash, address);
  });
  for (size_t i = 0; i < std::min(turn, waiting.size()); ++i) visit(waiting[i]);
}

}  // namespace bloomline::exact
