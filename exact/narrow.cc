#include "exact/narrow.h"

#include <algorithm>
#include <deque>
#include <variant>

#include "bloomline/filter.h"
#include "exact/tables.h"
#include "exact/tuning.h"

namespace bloomline::exact {
namespace {

// Gives a filter the hashes of an input, whatever its chunks and types. A null gets an arbitrary
// hash, which at worst lets one more row pass the filter.
class Hasher final : KeySource {
 public:
  explicit Hasher(const Input& input) : input_(input) {
    for (const Input::Chunk& chunk : input.chunks()) hashers_.emplace_back(*chunk.batch, 0);
  }

  // Calls `take(keys, first_row)` for one stretch of rows after another, so that the call can be
  // interrupted in between. Each stretch starts at a multiple of 64.
  template <class Take>
  void for_each_stretch(Crew& crew, const Take& take) {
    const size_t stretch_rows = 8 * tuning().round_rows;
    for (first_row_ = 0; first_row_ < input_.size(); first_row_ += stretch_rows) {
      crew.check_interrupt();
      take(keys_of({first_row_, std::min(first_row_ + stretch_rows, input_.size())}), first_row_);
    }
  }

 private:
  // The filter hashes an array of integers faster itself, and to the same hashes.
  [[nodiscard]] Keys keys_of(Range rows) const {
    const Input::Chunk& chunk = input_.chunk_at(rows.begin);
    const auto* integers = std::get_if<const int64_t*>(&chunk.batch->keys().data());
    if (integers == nullptr || rows.end > chunk.rows.end) {
      return {static_cast<const KeySource&>(*this), rows.size()};
    }
    return std::span(*integers + (rows.begin - chunk.rows.begin), rows.size());
  }

  // `Input` has already checked the types, so the filter need not tell them apart.
  [[nodiscard]] KeyKind kind() const override { return KeyKind::kIntegers; }

  void hash(size_t first, uint64_t /*seed*/, std::span<uint64_t> hashes) const override {
    for (size_t row = first_row_ + first; !hashes.empty();) {
      const Input::Chunk& chunk = input_.chunk_at(row);
      const size_t count = std::min(hashes.size(), chunk.rows.end - row);
      hashers_[&chunk - input_.chunks().data()].hash(row - chunk.rows.begin, hashes.first(count));
      hashes = hashes.subspan(count);
      row += count;
    }
  }

  const Input& input_;
  std::deque<BatchHasher> hashers_;
  size_t first_row_ = 0;
};

// Marks the rows of `input` that may be among `members`.
Bitmap mark_possible_hits(const Input& input, const Selection& members, double fpr, Crew& crew) {
  const Options options{.threads = crew.thread_limit(), .allow_overfill = true};
  Filter filter({.capacity = std::max<size_t>(members.count(), 1), .fpr = fpr});
  Hasher(members.input()).for_each_stretch(crew, [&](const Keys& keys, size_t first) {
    const Bitmap* marked = members.marked();
    filter.add(marked != nullptr ? keys.with_validity(marked->bytes(), first) : keys, options);
  });
  Bitmap marks(input.size());
  Hasher(input).for_each_stretch(crew, [&](const Keys& keys, size_t first) {
    filter.contains_bitmap(keys, marks.bytes().subspan(first / 8), options);
  });
  return marks;
}

// Estimates the share of the queries that are among the keys, from a sample of each. The sample of
// keys would likely miss the key of one very frequent query. So queries that repeat within their
// own sample count as hits.
double hit_share(const Input& queries, const Input& keys, Crew& crew) {
  const Selection some_queries = Selection(queries).within({queries.size(), 1 << 12});
  const Selection some_keys =
      Selection(keys).within({keys.size(), keys.size() / (64 * 64) + 1, 64});
  Tables tables;
  Bitmap repeats(queries.size());
  tables.insert(some_queries, StringStorage::kBorrowed, {&repeats, kPresent}, crew);
  Bitmap hits(keys.size());
  tables.find(some_keys, hits, crew);
  const auto pairs = static_cast<double>(some_keys.count() * tables.size());
  const double found_share =
      static_cast<double>(hits.count(crew) * keys.size()) / std::max(pairs, 1.0);
  return found_share +
         static_cast<double>(repeats.count(crew)) / std::max<size_t>(some_queries.count(), 1);
}

}  // namespace

Narrowed::Narrowed(const Input& queries, const Input& keys, Crew& crew)
    : queries_(queries), keys_(keys) {
  // A small table is nearly as fast as a filter.
  if (keys.size() < tuning().least_rows_to_narrow) return;

  // Filtering the keys pays if there are at least `kKeysPerQuery` for each query. Filtering the
  // queries pays if at most `kMostHitShare` of them hit, but not for strings: the filter would hash
  // each one a second time, which costs more than it saves.
  constexpr size_t kKeysPerQuery = 4;
  constexpr double kMostHitShare = 0.1;
  const bool has_few_queries = kKeysPerQuery * queries.size() <= keys.size();
  if (!has_few_queries) {
    if (usual_lane(keys.type()) == kStringLane) return;
    if (hit_share(queries, keys, crew) > kMostHitShare) return;
    queries_ = {queries, query_marks_.emplace(mark_possible_hits(queries, keys_, 0.01, crew)),
                crew};
  }
  if (kKeysPerQuery * queries_.count() <= keys.size()) {
    keys_ = {keys, key_marks_.emplace(mark_possible_hits(keys, queries_, 0.003, crew)), crew};
  }
}

}  // namespace bloomline::exact
