// Every exact answer against a plain model, on random typed and compound input.
//
// A key is drawn as a row of ids. Each column turns its ids into values one to one, and each chunk
// stores those in a layout of its own. The model is a std::set of the rows of ids.
#include <bloomline/bloomline.h>
#include <bloomline/decimal_column.h>

#include <algorithm>
#include <deque>
#include <memory>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "tests/exact/tuned.h"
#include "tests/support/fixtures.h"

namespace bloomline::test {
namespace {

constexpr int kNull = -1;
using Row = std::vector<int>;
using Random = std::mt19937_64;
using Answer = std::vector<uint8_t>;

enum class Kind {
  kDense,
  kSparse,
  kMixedNumbers,
  kDecimals,
  kDecimalsOfTwoScales,
  kDates,
  kStrings,
  kFolded,
  kUuids,
  kCount
};

bool is_null(const Row& row) {
  return std::ranges::all_of(row, [](int id) { return id == kNull; });
}

// Owns the arrays behind the chunks of some rows.
class Rendering {
 public:
  Rendering(const std::vector<Row>& rows, const std::vector<Kind>& kinds, Random& random) {
    const size_t most_rows = random() % 2 == 0 ? rows.size() : 700;
    for (size_t first = 0; first < rows.size();) {
      const size_t count = std::min(rows.size() - first, random() % (2 * most_rows));
      std::vector<Keys> columns;
      for (size_t column = 0; column < kinds.size(); ++column) {
        std::vector<int> ids;
        for (size_t i = 0; i < count; ++i) ids.push_back(rows[first + i][column]);
        columns.push_back(with_nulls(ids, render(ids, kinds[column], random() % 2 == 0)));
      }
      chunks_.push_back(Keys::compound(keep(columns)));
      first += count;
    }
  }

  [[nodiscard]] const std::vector<Keys>& chunks() const { return chunks_; }

 private:
  template <class T>
  const T& keep(T array) {
    const auto kept = std::make_shared<T>(std::move(array));
    arrays_.push_back(kept);
    return *kept;
  }

  template <class Make>
  const auto& map(const std::vector<int>& ids, const Make& make) {
    std::vector<decltype(make(0))> values;
    for (const int id : ids) values.push_back(make(std::max(id, 0)));
    return keep(std::move(values));
  }

  Keys with_nulls(const std::vector<int>& ids, const Keys& keys) {
    if (std::ranges::count(ids, kNull) == 0) return keys;
    std::vector<uint8_t> bitmap(ids.size() / 8 + 1);
    for (size_t i = 0; i < ids.size(); ++i) bitmap[i / 8] |= (ids[i] != kNull ? 1 : 0) << i % 8;
    return keys.with_validity(keep(bitmap));
  }

  // Three ids in a row share one word: -1, 2^64 - 1, and a float if there is a fitting one.
  Keys mixed_numbers(const std::vector<int>& ids) {
    ColumnBuffer& column = buffers_.emplace_back();
    for (const int id : ids) {
      const int64_t word = -2 - id / 3;
      const auto real = std::bit_cast<double>(word ^ spec::kFloatTag);
      column.push({Family::kNumbers}, id % 3 == 0   ? Value::number(word)
                                      : id % 3 == 1 ? Value::number(static_cast<uint64_t>(word))
                                                    : Value::number(real));
    }
    return column.keys();
  }

  // In hundredths, or thousandths. Some ids need over 64 bits, and share their low 64 with others.
  Keys decimals(const std::vector<int>& ids, int scale, bool is_narrow_if_possible) {
    const auto is_huge = [](int id) { return id >= 100 && id % 2 == 1; };
    const auto unscaled = [&](int id) {
      const __int128_t hundredths =
          is_huge(id) ? id - 51 + (__int128_t{id % 5 * 2 - 5} << 64) : id - 50;
      return scale == 3 ? 10 * hundredths : hundredths;
    };
    const auto column = [&](const auto& integers) {
      const FixedStrings bytes{reinterpret_cast<const char*>(integers.data()), sizeof integers[0]};
      return Keys(keep(DecimalColumn(bytes, scale)), ids.size());
    };
    if (is_narrow_if_possible && std::ranges::none_of(ids, is_huge)) {
      return column(map(ids, [&](int id) { return static_cast<int32_t>(unscaled(id)); }));
    }
    return column(map(ids, unscaled));
  }

  Keys render(const std::vector<int>& ids, Kind kind, bool is_other_layout) {
    const auto sparse = [](int id) { return int64_t{id} * 0x200000001 - 1; };
    const auto day = [](int id) { return id % 8 == 7 ? 2'900'000 - id : id; };  // Some are wide.
    const auto text = [](int id) {
      return id == 0 ? "" : std::string(id % 5 == 0 ? 70 : id % 3, 'k') + std::to_string(id);
    };
    switch (kind) {
      case Kind::kDense:
        if (is_other_layout) return map(ids, [](int id) { return id - 50.0; });
        return map(ids, [](int id) { return id - 50; });
      case Kind::kSparse:
        if (!is_other_layout) return map(ids, sparse);
        return Keys::dictionary(
            keep(Keys(map(ids, [i = std::make_shared<int>()](int /*id*/) { return (*i)++; }))),
            keep(Keys(map(ids, sparse))));
      case Kind::kMixedNumbers:
        return mixed_numbers(ids);
      case Kind::kDecimals:
        return decimals(ids, 2, is_other_layout);
      case Kind::kDecimalsOfTwoScales:
        return decimals(ids, is_other_layout ? 3 : 2, false);
      case Kind::kDates:
        if (!is_other_layout) return Keys::dates(map(ids, day));
        return Keys::times(Family::kTimestamps,
                           map(ids, [&](int id) { return day(id) * int64_t{86'400}; }),
                           std::chrono::seconds(1));
      case Kind::kStrings:
        return map(ids, text);
      case Kind::kFolded:
        return map(ids,
                   [&](int id) { return (is_other_layout ? "STRASSE" : "Straße") + text(id); });
      default:
        return Keys(map(ids,
                        [&](int id) {
                          const std::string digits = std::to_string(10'000'000 + id);
                          if (is_other_layout) return "abababab-abab-abab-abab-abab" + digits;
                          std::string bytes(12, '\xab');
                          for (size_t i = 0; i < 8; i += 2) {
                            bytes +=
                                static_cast<char>((digits[i] - '0') << 4 | (digits[i + 1] - '0'));
                          }
                          return bytes;
                        }))
            .as_uuids();
    }
  }

  std::vector<std::shared_ptr<const void>> arrays_;
  std::deque<ColumnBuffer> buffers_;
  std::vector<Keys> chunks_;
};

// One random job: the kinds of its columns, and how its rows are drawn.
class Job {
 public:
  explicit Job(unsigned number) : random_(number) {
    const auto kinds = static_cast<unsigned>(Kind::kCount);
    kinds_.push_back(static_cast<Kind>(number % kinds));
    for (unsigned more = number / kinds % 3; more > 0; --more) {
      kinds_.push_back(static_cast<Kind>(random_() % (random_() % 3 != 0 ? 4 : kinds)));
    }
    key_options_.ignore_case = std::ranges::count(kinds_, Kind::kFolded) > 0;
    options_.threads = 1 + random_() % 4;
    ids_ = one_of({3, 60, 2000, 100'000});
    hot_percent_ = one_of({0, 0, 0, 50});
    null_percent_ = one_of({0, 0, 1, 40});
  }

  std::vector<Row> draw() {
    std::vector<Row> rows(one_of({1, 70, 500, 4500, 4500}));
    // The later columns of one side may lack ids that those of the other have.
    const size_t least = one_of({0, 0, 0, 1});
    const size_t spread = one_of({2, 2, 3});
    for (Row& row : rows) {
      const auto id = static_cast<int>(random_() % 100 < hot_percent_ ? 1 : random_() % ids_);
      for (size_t column = 0; column < kinds_.size(); ++column) {
        const bool is_missing = random_() % 100 < null_percent_;
        const auto later_id = static_cast<int>(least + random_() % spread);
        row.push_back(is_missing ? kNull : column == 0 ? id : later_id);
      }
    }
    if (random_() % 4 == 0) std::ranges::sort(rows);
    return rows;
  }

  void check_isin() {
    const std::vector<Row> keys = draw();
    const std::vector<Row> queries = draw();
    const bool invert = random_() % 2 == 0;
    Answer expected = present(queries, {keys.begin(), keys.end()});
    for (uint8_t& flag : expected) flag ^= invert ? 1 : 0;
    Answer hits(queries.size(), 9);
    const size_t count = isin(render(queries).chunks(), render(keys).chunks(), hits,
                              {invert, key_options_}, options_);
    ASSERT_TRUE(hits == expected);
    ASSERT_EQ(count, ones(expected));
  }

  void check_duplicated() {
    const std::vector<Row> rows = draw();
    std::set<Row> seen;
    Answer expected;
    for (const Row& row : rows) expected.push_back(!is_null(row) && !seen.insert(row).second);
    Answer repeats(rows.size(), 9);
    const size_t count = duplicated(render(rows).chunks(), repeats, key_options_, options_);
    ASSERT_TRUE(repeats == expected);
    ASSERT_EQ(count, ones(expected));
  }

  void check_set() {
    Set set(key_options_);
    std::set<Row> model;
    for (int turn = 0; turn < 3; ++turn) {
      const std::vector<Row> rows = draw();
      Answer expected;
      for (const Row& row : rows) expected.push_back(!is_null(row) && model.insert(row).second);
      Answer is_new(rows.size(), 9);
      ASSERT_EQ(set.add_new(render(rows).chunks(), is_new, options_), ones(expected));
      ASSERT_TRUE(is_new == expected);
      ASSERT_EQ(set.size(), model.size());
    }
    const Set loaded = Set::from_bytes(set.to_bytes(), options_);
    ASSERT_TRUE(loaded == set);
    ASSERT_EQ(loaded.key_type(), set.key_type());

    const std::vector<Row> queries = draw();
    const Answer expected = present(queries, model);
    for (const Set* asked : {&std::as_const(set), &loaded}) {
      Answer hits(queries.size(), 9);
      ASSERT_EQ(asked->contains(render(queries).chunks(), hits, options_), ones(expected));
      ASSERT_TRUE(hits == expected);
    }
  }

 private:
  static size_t ones(const Answer& flags) { return std::ranges::count(flags, 1); }

  static Answer present(const std::vector<Row>& queries, const std::set<Row>& members) {
    Answer flags;
    for (const Row& row : queries) flags.push_back(!is_null(row) && members.contains(row));
    return flags;
  }

  size_t one_of(std::initializer_list<size_t> choices) {
    return std::data(choices)[random_() % choices.size()];
  }

  Rendering render(const std::vector<Row>& rows) { return {rows, kinds_, random_}; }

  Random random_;
  std::vector<Kind> kinds_;
  KeyOptions key_options_;
  Options options_;
  size_t ids_;
  size_t hot_percent_;
  size_t null_percent_;
};

class Model : public OnEveryTarget {
 protected:
  static void check_jobs(void (Job::*check)()) {
    for (const auto& [name, tuning] : tunings()) {
      const Tuned tuned(tuning);
      for (unsigned number = 0; number < 81; ++number) {
        SCOPED_TRACE(name + ", job " + std::to_string(number));
        Job job(number);
        ASSERT_NO_FATAL_FAILURE((job.*check)());
      }
    }
  }
};
BLOOMLINE_ON_EVERY_TARGET(Model);

TEST_P(Model, IsinAgrees) { check_jobs(&Job::check_isin); }
TEST_P(Model, DuplicatedAgrees) { check_jobs(&Job::check_duplicated); }
TEST_P(Model, SetAgreesBeforeAndAfterItIsSaved) { check_jobs(&Job::check_set); }

}  // namespace
}  // namespace bloomline::test
