// Each row is an id, which a shape turns into a key one to one. So the ids give the right answers.
#include "bench/exact/cases.h"

#include <bloomline/bloomline.h>

#include <algorithm>
#include <cmath>
#include <iostream>
#include <memory>
#include <regex>
#include <stdexcept>

#include "measure/workload.h"

namespace bloomline::bench {
namespace {

using measure::Contender;
using measure::random_key;
using Ids = std::vector<uint32_t>;
using Answer = std::vector<uint8_t>;
using Draw = std::function<uint64_t(uint64_t row)>;

enum class Shape { kRandom, kDense, kStrided, kFloats, kTwoColumns, kThreeColumns, kUrls };

Ids make_ids(size_t count, const Draw& draw) {
  Ids ids(count);
  for (size_t row = 0; row < count; ++row) ids[row] = draw(row);
  return ids;
}

uint64_t in_order(uint64_t row) { return row; }
Draw below(uint64_t limit, uint64_t salt = 0) {
  return [=](uint64_t row) { return random_key(row + (salt << 40)) % limit; };
}
// Id n is about as frequent as 1 / n.
Draw zipf(uint64_t limit) {
  return [=](uint64_t row) { return std::pow(limit, random_key(row) * 0x1p-64) - 1; };
}

class Arrays {
 public:
  Arrays(const Ids& ids, Shape shape) {
    for (const uint64_t id : ids) append(id, shape);
    if (shape == Shape::kUrls) columns_ = {Keys::packed(offsets_, text_)};
    if (shape == Shape::kFloats) columns_ = {floats_};
    for (const std::vector<int64_t>& column : numbers_) {
      if (!column.empty()) columns_.emplace_back(column);
    }
  }
  Arrays(const Arrays&) = delete;
  Arrays& operator=(const Arrays&) = delete;

  [[nodiscard]] Keys keys() const { return Keys::compound(columns_); }

  template <class Key>
  [[nodiscard]] std::vector<Key> as_vector() const {
    if constexpr (std::is_integral_v<Key>) {
      return numbers_[0];
    } else {
      std::vector<Key> views;
      for (size_t i = 0; i + 1 < offsets_.size(); ++i) {
        views.emplace_back(&text_[offsets_[i]], offsets_[i + 1] - offsets_[i]);
      }
      return views;
    }
  }

 private:
  void append(uint64_t id, Shape shape) {
    if (shape == Shape::kUrls) {
      text_.append("https://www.site").append(std::to_string(random_key(id) % 100'000));
      text_.append(".example/articles/", 9 + id % 10).append("/").append(std::to_string(id));
      offsets_.push_back(text_.size());
    } else if (shape == Shape::kFloats) {
      floats_.push_back(static_cast<double>(id) / 100);
    } else if (shape == Shape::kTwoColumns || shape == Shape::kThreeColumns) {
      numbers_[0].push_back(id / 16);
      numbers_[1].push_back(id % 16 * 1'000'003);
      if (shape == Shape::kThreeColumns) numbers_[2].push_back(id % 7);
    } else {
      numbers_[0].push_back(shape == Shape::kRandom ? random_key(id)
                                                    : id << (shape == Shape::kStrided ? 32 : 0));
    }
  }

  std::array<std::vector<int64_t>, 3> numbers_;
  std::vector<double> floats_;
  std::vector<uint64_t> offsets_{0};
  std::string text_;
  std::vector<Keys> columns_;
};

// For each query, whether it is among the keys or, with `adds`, among them and the earlier queries.
Answer true_answer(const Ids& queries, const Ids& keys, bool adds = false) {
  std::vector<bool> is_member(std::ranges::max(queries) + size_t{1});
  for (const uint32_t id : keys) {
    if (id < is_member.size()) is_member[id] = true;
  }
  Answer answer;
  for (const uint32_t id : queries) {
    answer.push_back(is_member[id] ? 1 : 0);
    if (adds) is_member[id] = true;
  }
  return answer;
}

std::function<measure::Figures()> check_of(Answer& given, const Answer& right) {
  return [&] {
    if (given != right) throw std::runtime_error("a wrong answer");
    std::ranges::fill(given, 9);
    return measure::Figures();
  };
}

class Cases {
 public:
  explicit Cases(ExactRun& run) : run_(run), only_(run.only) {}

  [[nodiscard]] size_t millions(double count) const { return count * 1e6 * run_.scale; }

  void isin(const std::string& name, Shape shape, size_t key_count, const Draw& draw_key,
            size_t query_count, const Draw& draw_query) {
    if (!std::regex_search("isin, " + name, only_)) return;
    const Ids key_ids = make_ids(key_count, draw_key);
    const Ids query_ids = make_ids(query_count, draw_query);
    const Arrays keys(key_ids, shape);
    const Arrays queries(query_ids, shape);
    time_beside_filter(
        "isin, " + name, true_answer(query_ids, key_ids),
        [&](Answer& hits) { bloomline::isin(queries.keys(), keys.keys(), hits); },
        [&](Answer& hits) { Filter::from_keys(keys.keys()).contains(queries.keys(), hits); });
  }

  void duplicated(const std::string& name, Shape shape, size_t count, const Draw& draw) {
    if (!std::regex_search("duplicated, " + name, only_)) return;
    const Ids ids = make_ids(count, draw);
    const Arrays keys(ids, shape);
    time_beside_filter(
        "duplicated, " + name, true_answer(ids, {}, true),
        [&](Answer& repeats) { bloomline::duplicated(keys.keys(), repeats); },
        [&](Answer& is_new) { Filter({.capacity = count}).add_new(keys.keys(), is_new); });
  }

  // Adds to an empty set, then asks twice as many queries, of which half are present.
  template <class Key>
  void race(const std::string& name, Shape shape, size_t key_count) {
    if (!std::regex_search("Set, " + name, only_)) return;
    const Ids key_ids = make_ids(key_count, in_order);
    const Ids query_ids = make_ids(2 * key_count, below(2 * key_count));
    const Arrays key_arrays(key_ids, shape);
    const Arrays query_arrays(query_ids, shape);
    const std::vector<Key> keys = key_arrays.as_vector<Key>();
    const std::vector<Key> queries = query_arrays.as_vector<Key>();
    const Answer right = true_answer(query_ids, key_ids);
    Answer hits(queries.size());

    std::vector<Contender> adds;
    std::vector<Contender> asks;
    const auto enter = [&](Contender contender, const SetCalls<Key>& set) {
      contender.run = [&, set] { set.contains(queries, hits); };
      contender.check = check_of(hits, right);
      asks.push_back(contender);
      contender.prepare = set.clear;
      contender.run = [&, set] { set.add(keys); };
      contender.check = [] { return measure::Figures(); };  // The queries check what was added.
      adds.push_back(contender);
    };
    enter(ours("Set", available_threads()), our_set<Key>(available_threads()));
    enter(ours("Set", 1), our_set<Key>(1));
    enter(ours("Set, key by key", 1), our_set<Key>(0));
#ifdef BLOOMLINE_HAS_PEERS
    Contender boost = ours("boost::unordered_flat_set", 1);
    boost.role = measure::Role::kPeer;
    enter(boost, boost_set<Key>());
#endif
    time("Set, " + name + ", add", keys.size(), adds);
    time("Set, " + name + ", contains", queries.size(), asks);
  }

 private:
  static Contender ours(const std::string& name, unsigned threads) {
    return {.name = name, .threads = threads, .run = {}};
  }

  // With 0 threads it takes one key at a time.
  template <class Key>
  static SetCalls<Key> our_set(unsigned threads) {
    const auto set = std::make_shared<Set>();
    const auto add = [=](std::span<const Key> keys) {
      if (threads > 0) return set->add(keys, {.threads = threads});
      for (const Key& key : keys) set->add(key);
    };
    const auto contains = [=](std::span<const Key> queries, std::span<uint8_t> hits) {
      if (threads > 0) return void(set->contains(queries, hits, {.threads = threads}));
      for (size_t i = 0; i < queries.size(); ++i) hits[i] = set->contains(queries[i]);
    };
    return {[set] { set->clear(); }, add, contains};
  }

  // The filter's approximate answer is the least that an exact one could cost.
  void time_beside_filter(const std::string& name, const Answer& right,
                          const std::function<void(Answer&)>& exactly,
                          const std::function<void(Answer&)>& roughly) {
    Answer given(right.size());
    std::array contenders{ours("Exact", available_threads()), ours("Filter", available_threads())};
    contenders[0].prepare = [&] { std::ranges::fill(given, 9); };
    contenders[0].run = [&] { exactly(given); };
    contenders[0].check = check_of(given, right);
    contenders[1].role = measure::Role::kCeiling;
    contenders[1].run = [&] { roughly(given); };
    time(name, right.size(), contenders);
  }

  void time(const std::string& name, size_t keys, std::span<const Contender> contenders) {
    const std::vector rows = measure::time_in_turns(name, keys, contenders, run_.turns);
    measure::print_table(std::cout, rows);
    run_.rows.insert(run_.rows.end(), rows.begin(), rows.end());
  }

  ExactRun& run_;
  std::regex only_;
};

}  // namespace

void exact_cases(ExactRun& run) {
  using enum Shape;
  Cases cases(run);
  const size_t five = cases.millions(5);
  const size_t ten = cases.millions(10);
  const size_t twenty = cases.millions(20);
  const auto half_present = [&](const char* name, Shape shape, size_t keys, size_t queries) {
    cases.isin(name, shape, keys, in_order, queries, below(2 * keys));
  };

  cases.race<int64_t>("10M integers", kRandom, ten);
  cases.race<int64_t>("100k integers", kRandom, 100'000);
  cases.race<std::string_view>("2M URLs", kUrls, cases.millions(2));

  half_present("10M keys", kRandom, ten, twenty);
  cases.isin("10M keys, 1% present", kRandom, ten, in_order, twenty, below(100 * ten));
  half_present("100k keys", kRandom, 100'000, twenty);
  half_present("100 keys", kRandom, 100, twenty);
  half_present("1,000 keys and queries", kRandom, 1000, 1000);
  cases.isin("dense ids", kDense, ten, below(4 * ten, 1), twenty, below(4 * ten));
  half_present("two columns", kTwoColumns, ten, twenty);
  half_present("three columns", kThreeColumns, five, ten);
  half_present("floats", kFloats, ten, twenty);
  half_present("5M URLs", kUrls, five, ten);
  half_present("100k URLs", kUrls, 100'000, ten);
  cases.isin("sorted and strided", kStrided, ten, in_order, twenty, in_order);
  cases.isin("Zipf queries", kRandom, ten, in_order, twenty, zipf(2 * ten));
  cases.isin("one hot query", kRandom, ten, in_order, twenty, below(1));
  half_present("20M keys, 10k queries", kRandom, twenty, 10'000);

  cases.duplicated("mostly distinct", kRandom, twenty, below(5 * twenty));
  cases.duplicated("100k values", kRandom, twenty, below(100'000));
  cases.duplicated("URLs", kUrls, ten, below(5 * ten));
  cases.duplicated("sorted and strided", kStrided, twenty, [](uint64_t row) { return row / 3; });
  cases.duplicated("in cycles", kRandom, twenty, [](uint64_t row) { return row % 200'000; });
  cases.duplicated("Zipf", kRandom, twenty, zipf(twenty));
  cases.duplicated("one hot key", kRandom, twenty, below(1));
}

}  // namespace bloomline::bench
