// The three layers together. Each test has a Redis server and a database of its own.

#include "examples/cache_guard/store.h"

#include <array>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <memory>
#include <optional>
#include <random>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "tests/examples/eventually.h"
#include "tests/support/fixtures.h"

namespace examples {
namespace {

using namespace std::string_literals;

// The script's command ends when this end of its pipe closes, and so the server never outlives the
// test, even one that crashes.
class Redis {
 public:
  // NOLINTBEGIN(bugprone-command-processor, bugprone-unchecked-string-to-number-conversion): the
  // command is fixed, and the numbers are its own.
  Redis()
      : script_(popen("'" BLOOMLINE_SOURCE_DIR "/examples/cache_guard/with-redis' sh -c "
                      "'while echo $REDIS_PORT $REDIS_PID; do sleep 0.1; done' 2>/dev/null",
                      "r"),
                pclose) {
    if (!script_ || std::fscanf(script_.get(), "%hu %d", &port_, &pid_) != 2) {
      throw std::runtime_error("examples/cache_guard/with-redis could not start Redis");
    }
    // NOLINTEND(bugprone-command-processor, bugprone-unchecked-string-to-number-conversion)
  }

  [[nodiscard]] uint16_t port() const { return port_; }
  void send(int signal) const { ASSERT_EQ(kill(pid_, signal), 0); }

 private:
  std::unique_ptr<FILE, int (*)(FILE*)> script_;
  uint16_t port_ = 0;
  pid_t pid_ = 0;
};

class StoreTest : public testing::Test {
 protected:
  // Whether `key` comes to be served without the database. Every answer until then must be right.
  bool gets_cached(const std::string& key, const std::string& value) {
    return eventually([&] {
      const uint64_t before = session.database_queries();
      EXPECT_EQ(session.get(key), value);
      return session.database_queries() == before;
    });
  }

  Redis redis;
  bloomline::test::ScratchFolder folder;
  Store store{folder / "rows.db", redis.port(), Durability::kScratch};
  Session session{store};
};

TEST_F(StoreTest, AnAbsentKeyReachesNeitherRedisNorTheDatabase) {
  session.put("key", "value");
  EXPECT_EQ(session.get("absent"), std::nullopt);
  EXPECT_EQ(session.redis_calls() + session.database_queries(), 0);
  EXPECT_EQ(session.get_unguarded("absent"), std::nullopt);
  EXPECT_EQ(session.database_queries(), 1);
}

TEST_F(StoreTest, KeysAndValuesAreOnlyEverData) {
  const std::array keys{
      ""s,     "007"s,  "7"s,   R"(it's "quoted"; --)"s, "two words\r\n"s, "%s{}"s,
      "a\0b"s, "a\0c"s, "\xff"s};
  for (const std::string& key : keys) session.put(key, key);
  for (const std::string& key : keys) EXPECT_TRUE(gets_cached(key, key));
}

TEST_F(StoreTest, AWriteOrADeleteReplacesWhatIsCached) {
  session.put("key", "old");
  ASSERT_TRUE(gets_cached("key", "old"));
  Session(store).put("key", "new");
  EXPECT_TRUE(gets_cached("key", "new"));
  Session(store).erase("key");
  EXPECT_EQ(session.get("key"), std::nullopt);
}

TEST_F(StoreTest, ARestartKeepsTheRowsAndForgetsTheCache) {
  for (const std::string value : {"first", "second"}) {
    Store run(folder / "other.db", redis.port());
    Session(run).put("key", value);
    EXPECT_EQ(Session(run).get("key"), value);
  }
  Store run(folder / "other.db", redis.port());
  EXPECT_EQ(Session(run).get("key"), "second");
}

TEST_F(StoreTest, NobodyWritesBehindTheGuard) {
  const std::filesystem::path path = folder / "other.db";
  const std::string write_from_another_process =
      "python3 -c \"import sqlite3, sys; sqlite3.connect(sys.argv[1], 0).executescript("
      "'INSERT INTO rows VALUES (1, 2)')\" '" +
      path.string() + "' 2>/dev/null";
  // NOLINTNEXTLINE(bugprone-command-processor): the command is the test's own.
  const auto can_write = [&] { return std::system(write_from_another_process.c_str()) == 0; };
  {
    const Store owner(path, redis.port());
    EXPECT_THAT([&] { const Store second(path, redis.port()); },
                bloomline::test::throws<std::runtime_error>("in use by another store"));
    EXPECT_FALSE(can_write());
  }
  EXPECT_TRUE(can_write());
  Store reopened(path, redis.port());
  EXPECT_EQ(Session(reopened).get("1"), "2");
}

TEST_F(StoreTest, TheDatabaseAnswersWhenRedisDies) {
  session.put("key", "old");
  ASSERT_TRUE(gets_cached("key", "old"));
  redis.send(SIGKILL);
  session.put("key", "new");
  const uint64_t before = session.database_queries();
  for (int i = 0; i < 100; ++i) EXPECT_EQ(session.get("key"), "new");
  EXPECT_EQ(session.database_queries() - before, 100);
}

TEST_F(StoreTest, ARedisThatHungIsUsedAgainButNotItsOldValues) {
  session.put("key", "old");
  ASSERT_TRUE(gets_cached("key", "old"));
  redis.send(SIGSTOP);
  EXPECT_EQ(session.get("key"), "old");
  session.put("key", "new");
  EXPECT_EQ(session.get("key"), "new");
  redis.send(SIGCONT);
  EXPECT_TRUE(gets_cached("key", "new"));
}

TEST_F(StoreTest, NoExistingKeyIsRejectedWhileFiltersAreSwapped) {
  std::atomic<uint64_t> written = 0;
  std::atomic<uint64_t> reads = 0;
  const auto read = [&](const std::stop_token& stop, uint64_t seed) {
    Session own(store);
    for (std::mt19937_64 random(seed); !stop.stop_requested(); ++reads) {
      const uint64_t newest = written;
      const std::string key = std::to_string(reads % 2 == 0 ? newest : random() % (newest + 1));
      ASSERT_EQ(own.get(key), key);
    }
  };
  session.put("0", "0");
  std::vector<std::jthread> readers;
  for (uint64_t seed = 0; seed < 3; ++seed) readers.emplace_back(read, seed);

  while (!HasFailure() && (written < 5000 || reads < 5000 || store.guard().rebuilds() < 10)) {
    const std::string key = std::to_string(written + 1);
    session.put(key, key);
    ++written;
    session.put("brief " + key, "");
    session.erase("brief " + key);
    ASSERT_LT(written, 1'000'000) << "the filter is not being rebuilt";
  }
  readers.clear();
  for (uint64_t i = 0; i <= written; ++i) ASSERT_TRUE(store.guard().may_exist(std::to_string(i)));
}

}  // namespace
}  // namespace examples
