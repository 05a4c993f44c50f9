#include "exact/narrow.h"

#include <algorithm>
#include <deque>

#include "bloomline/filter.h"
#include "exact/tables.h"
#include "exact/tuning.h"

namespace bloomline::exact {
namespace {

// Calls `take(keys, first_row)` with the hashes of all rows, a stretch at a time so that the call
// can be interrupted. Each stretch starts at a multiple of 64. The hash of a null is some other
// key's.
class Hasher final : KeySource {
 public:
  explicit Hasher(const Input& input) : input_(input) {
    for (const Input::Chunk& chunk : input.chunks()) hashers_.emplace_back(*chunk.batch, 0);
  }

  template <class Take>
  void for_each_stretch(Crew& crew, const Take& take) {
    const size_t stretch_rows = 8 * tuning().round_rows;
    for (first_row_ = 0; first_row_ < input_.size(); first_row_ += stretch_rows) {
      crew.check_interrupt();
      const KeySource& source = *this;
      take(Keys(source, std::min(stretch_rows, input_.size() - first_row_)), first_row_);
    }
  }

 private:
  // The types were checked long ago, so all hashes can pass as those of one kind.
  [[nodiscard]] KeyKind kind() const override { return KeyKind::kBytes; }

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
Bitmap sift(const Input& input, const Selection& members, double fpr, Crew& crew) {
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

// Marks `width` rows, at a random multiple of that width, in each `step` rows.
Bitmap sample(size_t rows, size_t step, size_t width) {
  Bitmap marks(rows);
  for (size_t first = 0; first + step <= rows; first += step) {
    const size_t start = first + spec::mix(first + 1) % (step / width) * width;
    if (width == 64) {
      marks.words()[start / 64] = ~uint64_t{0};
    } else {
      marks.set(start);
    }
  }
  return marks;
}

// Estimates the share of the queries that are among the keys, from a few of each.
double hit_share(const Input& queries, const Input& keys, Crew& crew) {
  constexpr size_t kSampledQueries = 1 << 13;
  constexpr size_t kKeyStep = 64 * 64;
  const Bitmap query_marks =
      sample(queries.size(), std::max<size_t>(queries.size() / kSampledQueries, 1), 1);
  const Bitmap key_marks = sample(keys.size(), kKeyStep, 64);
  const Selection some_queries(queries, query_marks, crew);
  Tables tables;
  tables.insert(some_queries, Keeping::kBorrowed, {}, crew);
  Bitmap hits(keys.size());
  tables.find({keys, key_marks, crew}, hits, crew);
  return static_cast<double>(hits.count(crew) * (kKeyStep / 64)) /
         std::max<size_t>(tables.size(), 1);
}

}  // namespace

Narrowed::Narrowed(const Input& queries, const Input& keys, Crew& crew)
    : queries_(queries), keys_(keys) {
  // A small table is nearly as fast as a filter.
  if (keys.size() < tuning().least_rows_to_narrow) return;

  // Beyond these shares of a side, too many rows pass the filter to repay its time. Strings take
  // so long to hash, once more for the filter, that it pays only in place of a far larger table.
  constexpr size_t kKeysPerQuery = 4;
  constexpr double kMostHitShare = 0.1;
  const bool has_few_queries = kKeysPerQuery * queries.size() <= keys.size();
  if (!has_few_queries) {
    if (usual_lane(keys.type()) == kStringLane) return;
    if (hit_share(queries, keys, crew) > kMostHitShare) return;
    queries_ = {queries, query_marks_.emplace(sift(queries, keys_, 0.01, crew)), crew};
  }
  if (kKeysPerQuery * queries_.count() <= keys.size()) {
    keys_ = {keys, key_marks_.emplace(sift(keys, queries_, 0.003, crew)), crew};
  }
}

}  // namespace bloomline::exact
