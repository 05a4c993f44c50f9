// The inline calls give the bits, answers and errors of the filter's own.
#include "tests/support/fixtures.h"
#include "tests/support/keys.h"

namespace bloomline::test {
namespace {

TEST(InlineCalls, MatchTheSpecification) {
  const std::vector<uint64_t> keys = random_keys(3000);
  for (uint32_t lines_per_key = 1; lines_per_key <= kMaxLinesPerKey; ++lines_per_key) {
    Filter filter = filter_of_shape({5, 13 * lines_per_key, lines_per_key});
    Reference reference(filter.shape());
    InlineAdder<uint64_t> adder(filter);
    for (const uint64_t key : std::span(keys).first(1500)) adder.add(key), reference.add(key);
    EXPECT_TRUE(reference.has_lines(filter.lines()));
    const InlineQuery<uint64_t> query(filter);
    for (const uint64_t key : keys) ASSERT_EQ(query.contains(key), reference.contains(key));
  }
}

template <class View, class Given>
concept Asks = requires(View view, Given key) {
  view.contains(key);
};

TEST(InlineCalls, TakeEachIntegerByItsOwnValue) {
  Filter filter({.capacity = 100});
  InlineAdder<int>(filter).add(int64_t{5'000'000'000});
  filter.add(-1);
  EXPECT_TRUE(filter.contains(5'000'000'000));
  EXPECT_TRUE(InlineQuery<uint32_t>(filter).contains(-1));
  static_assert(Asks<InlineQuery<int>, long> && Asks<InlineQuery<std::string_view>, std::string>);
  static_assert(!Asks<InlineQuery<int>, double> && !Asks<InlineQuery<int>, std::string>);
  static_assert(!std::constructible_from<InlineQuery<int>, Filter>);
}

TEST(InlineCalls, RefuseKeysThatCouldMiss) {
  Filter folding({.capacity = 10}, {.ignore_case = true});
  EXPECT_THROW(InlineAdder<std::string_view>{folding}, KeyKindError);
  Filter text({.capacity = 10});
  InlineAdder<std::string_view>(text).add("a");
  EXPECT_TRUE(text.contains("a"));
  EXPECT_THROW(InlineQuery<int>{text}, KeyKindError);
}

TEST(InlineCalls, ThrowOnceTheFilterIsOverfilledAndKeepEveryKey) {
  Filter filter({.capacity = 100'000});
  InlineAdder<int> adder(filter);
  int key = 0;
  const auto fill = [&] {
    for (; key < 130'000; ++key) adder.add(key);
  };
  EXPECT_THROW(fill(), OverfillError);
  EXPECT_GT(key, 100'000);
  EXPECT_TRUE(filter.contains(key));
  EXPECT_THROW(adder.add(-1), OverfillError);
}

}  // namespace
}  // namespace bloomline::test
