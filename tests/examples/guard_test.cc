// The guard alone, over a table in memory, so that a test can choose the moment of each write.

#include "examples/cache_guard/guard.h"

#include <gtest/gtest.h>

#include <atomic>
#include <chrono>
#include <functional>
#include <mutex>
#include <set>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "tests/examples/eventually.h"

namespace examples {
namespace {

class GuardTest : public testing::Test {
 protected:
  static constexpr int kRows = 100;

  bloomline::Filter build() {
    std::unique_lock lock(mutex_);
    bloomline::Filter filter({.capacity = 2 * table_.size(), .fpr = 1e-6});
    for (const std::string& key : table_) filter.add(key);
    const std::function<void()> hook = std::exchange(after_scan_, [] {});
    lock.unlock();
    hook();
    return filter;
  }

  void after_next_scan(std::function<void()> hook) {
    const std::lock_guard lock(mutex_);
    after_scan_ = std::move(hook);
  }

  void commit(const std::string& key) {
    const std::lock_guard lock(mutex_);
    table_.insert(key);
  }

  void insert(const std::string& key) {
    guard.insert(key, [&] { commit(key); });
  }

  void erase_a_tenth() {
    for (int i = 0; i < kRows / 10; ++i) {
      guard.erase([&] {
        const std::lock_guard lock(mutex_);
        return table_.erase(std::to_string(i)) == 1;
      });
    }
  }

  bool is_rebuilt() {
    return eventually([&] { return guard.rebuilds() > 0; });
  }

 private:
  std::mutex mutex_;
  std::function<void()> after_scan_ = [] {};
  std::set<std::string> table_ = [] {
    std::set<std::string> keys;
    for (int i = 0; i < kRows; ++i) keys.insert(std::to_string(i));
    return keys;
  }();

 protected:
  Guard guard{[this] { return build(); }};
};

TEST_F(GuardTest, AKeyPassesBeforeItsRowIsWritten) {
  EXPECT_FALSE(guard.may_exist("new"));
  bool passed = false;
  guard.insert("new", [&] { passed = guard.may_exist("new"); });
  EXPECT_TRUE(passed);
}

TEST_F(GuardTest, WritesGoOnUnderAStreamOfReads) {
  constexpr int kReaders = 16;
  constexpr int kWrites = 1000;
  std::atomic<int> reading = 0;
  std::atomic<int> written = 0;
  const std::jthread writer([&] {
    while (reading < kReaders) std::this_thread::yield();
    for (; written < kWrites; ++written) insert("new " + std::to_string(written));
  });
  std::vector<std::jthread> readers(kReaders);
  for (std::jthread& reader : readers) {
    reader = std::jthread([&](const std::stop_token& stop) {
      for (++reading; !stop.stop_requested();) ASSERT_TRUE(guard.may_exist("0"));
    });
  }
  EXPECT_TRUE(eventually([&] { return written == kWrites; }));
}

TEST_F(GuardTest, DeletedKeysStopPassing) {
  erase_a_tenth();
  ASSERT_TRUE(is_rebuilt());
  for (int i = 0; i < kRows; ++i) EXPECT_EQ(guard.may_exist(std::to_string(i)), i >= kRows / 10);
}

TEST_F(GuardTest, AFilterThatFillsIsReplacedByALargerOne) {
  for (int i = kRows; i < 100 * kRows; ++i) insert(std::to_string(i));
  EXPECT_TRUE(eventually([&] {
    int passed = 0;
    for (int i = 1; i <= 1000; ++i) passed += guard.may_exist(std::to_string(-i)) ? 1 : 0;
    return passed < 10;
  }));
  for (int i = 0; i < 100 * kRows; ++i) ASSERT_TRUE(guard.may_exist(std::to_string(i))) << i;
}

TEST_F(GuardTest, AKeyWrittenDuringARebuildIsKept) {
  after_next_scan([this] { insert("late"); });
  erase_a_tenth();
  ASSERT_TRUE(is_rebuilt());
  EXPECT_TRUE(guard.may_exist("late"));
}

TEST_F(GuardTest, AKeyWhoseCommitIsSlowWhenARebuildFallsDueIsKept) {
  erase_a_tenth();
  guard.insert("slow", [&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    commit("slow");
  });
  ASSERT_TRUE(is_rebuilt());
  EXPECT_TRUE(guard.may_exist("slow"));
}

TEST_F(GuardTest, AFailedRebuildLosesNothingAndIsTriedAgain) {
  after_next_scan([this] {
    insert("late");
    throw std::runtime_error("as this test wants");
  });
  erase_a_tenth();
  ASSERT_TRUE(is_rebuilt());
  EXPECT_TRUE(guard.may_exist("late"));
  EXPECT_FALSE(guard.may_exist("0"));
}

}  // namespace
}  // namespace examples
