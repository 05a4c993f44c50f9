// Each allocation of a call fails in turn, and each of its checks for an interrupt throws in turn.
#include <bloomline/bloomline.h>

#include <atomic>
#include <cerrno>
#include <new>
#include <thread>

#include "tests/exact/tuned.h"
#include "tests/support/fixtures.h"
#include "tests/support/keys.h"

namespace {

std::atomic<int64_t> allocations_left = -1;  // Below 0, none fails.

bool next_allocation_fails() { return allocations_left-- == 0; }

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker's names.
extern "C" {
void* __real_aligned_alloc(size_t alignment, size_t size);
void* __real__Znwm(size_t size);
void* __real__Znam(size_t size);

void* __wrap_aligned_alloc(size_t alignment, size_t size) {
  if (!next_allocation_fails()) return __real_aligned_alloc(alignment, size);
  errno = ENOMEM;
  return nullptr;
}
// These two are `operator new` and `operator new[]`.
void* __wrap__Znwm(size_t size) {
  return next_allocation_fails() ? throw std::bad_alloc() : __real__Znwm(size);
}
void* __wrap__Znam(size_t size) {
  return next_allocation_fails() ? throw std::bad_alloc() : __real__Znam(size);
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace bloomline::test {
namespace {

struct Interrupt {};

// `try_add(set, keys, turn)` adds with a failure at that turn, and returns false once there was
// none.
template <class T, class TryAdd>
void expect_all_or_nothing(const TryAdd& try_add) {
  const Tuned tuned(in_miniature());
  const std::vector all = varied_keys<T>(1200);
  const Set after = Set::from_keys(all);
  // A few keys go in in place, and many by way of a copy.
  for (const size_t held : {1000, 200}) {
    const Set before = Set::from_keys(std::span(all).first(held));
    size_t failures = 0;
    for (int turn = 0;; ++turn) {
      Set set = before;
      try {
        const bool has_failed = try_add(set, std::span(all).subspan(held), turn);
        ASSERT_TRUE(set == after) << "at turn " << turn;
        if (!has_failed) break;
      } catch (const MemoryError&) {
        ++failures;
        ASSERT_TRUE(set == before) << "at turn " << turn;
      } catch (const Interrupt&) {
        ++failures;
        ASSERT_TRUE(set == before) << "at turn " << turn;
      }
    }
    EXPECT_GT(failures, 1);
  }
}

TEST(Failure, LackOfMemoryLeavesASetAsItWas) {
  const auto try_add = [](Set& set, const Keys& keys, int turn) {
    std::vector<uint8_t> is_new(keys.size());
    allocations_left = turn;
    set.add_new(keys, is_new, {.threads = 2});
    return allocations_left.exchange(-1) < 0;
  };
  expect_all_or_nothing<double>(try_add);
  expect_all_or_nothing<std::string>(try_add);
}

TEST(Failure, AnInterruptOnTheCallingThreadLeavesASetAsItWas) {
  const auto try_add = [](Set& set, const Keys& keys, int turn) {
    exact::tuning().time_between_checks = {};
    const std::function check = [&, caller = std::this_thread::get_id()] {
      EXPECT_EQ(std::this_thread::get_id(), caller);
      if (turn-- == 0) throw Interrupt();
    };
    const unsigned threads = 1U + turn % 2;
    set.add(keys, {.threads = threads, .check_interrupt = &check});
    // A second thread may take so many tasks that the caller checks only once. So only an add on
    // one thread shows that no later turn would be interrupted.
    return threads > 1;
  };
  expect_all_or_nothing<double>(try_add);
  expect_all_or_nothing<std::string>(try_add);
}

// Each allocation of `call` fails in turn. It must then throw `MemoryError`, or return `expected`.
template <class Call>
void expect_error_or_result(size_t expected, const Call& call) {
  const Tuned tuned(in_miniature());
  int turn = 0;
  for (bool has_failed = true; has_failed; ++turn) {
    allocations_left = turn;
    try {
      const size_t count = call();
      has_failed = allocations_left.exchange(-1) < 0;
      ASSERT_EQ(count, expected) << "at turn " << turn;
    } catch (const MemoryError&) {
      // Any other exception fails the test.
    }
  }
  EXPECT_GT(turn, 10);
}

TEST(Failure, IsinReportsEachLackOfMemoryOrAnswersRightly) {
  const std::vector keys = random_keys(5000);
  const std::span queries = std::span(keys).first(100);
  std::vector<uint8_t> hits(queries.size());
  expect_error_or_result(100, [&] { return isin(queries, keys, hits, {}, {.threads = 2}); });
}

TEST(Failure, DuplicatedReportsEachLackOfMemoryOrAnswersRightly) {
  std::vector keys = random_keys(2000);
  std::copy_n(keys.begin(), 100, keys.end() - 100);
  std::vector<uint8_t> repeats(keys.size());
  expect_error_or_result(100, [&] { return duplicated(keys, repeats, {}, {.threads = 2}); });
}

TEST(Failure, ASavedSetReportsEachLackOfMemoryOrOpensWhole) {
  const Set set = Set::from_keys(varied_keys<std::string>(500));
  const std::vector saved = set.to_bytes();
  expect_error_or_result(set.size(), [&] { return Set::from_bytes(saved).size(); });
}

}  // namespace
}  // namespace bloomline::test
