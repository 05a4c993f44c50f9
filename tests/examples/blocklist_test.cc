#include "examples/blocklist/blocklist.h"

#include <filesystem>
#include <future>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "examples/blocklist/host.h"
#include "examples/blocklist/list.h"
#include "tests/support/fixtures.h"

namespace examples {
namespace {

using namespace std::string_literals;
using bloomline::test::throws;
using testing::Each;
using testing::ElementsAre;
using Strings = std::vector<std::string>;

void expect_host(const std::optional<std::string>& host, const Strings& urls) {
  for (const std::string& url : urls) EXPECT_EQ(host_of(url), host) << url;
}

TEST(HostOf, SeesThroughEverySpellingOfAName) {
  expect_host("ads.example", {"ads.example",
                              "ADS.Example",
                              "ads.example.",
                              "ads.example:8080/a?b#c",
                              "ads.example?to=@good.example",
                              "//ads.example",
                              "HTTPS://ads.example:443",
                              "gopher://ads.example/",
                              "http:ads.example",
                              "http:/ads.example",
                              "http://///ads.example",
                              R"(http:\\ads.example\a)",
                              R"(http://ads.example\@good.example)",
                              "http://good.example@ads.example",
                              "http://a@good.example:b@ads.example/@c",
                              "user:password@ads.example",
                              "http://ads.example#@good.example",
                              "http://%61ds%2Eexample",
                              " \x01http://ads.ex\tam\nple \r",
                              "http://ads.example/a b\x01\0\xff"s,
                              "http://\uff41\uff44\uff53\u3002example",
                              "http://a\u00adds.example"});
}

TEST(HostOf, EncodesInternationalNames) {
  expect_host("xn--bcher-kva.example", {"B\u00dcCHER.example", "bu\u0308cher.example",
                                        "b%C3%BCcher.example", "XN--bcher-kva.example"});
  expect_host("xn--strae-oqa.example", {"stra\u00dfe.example"});
}

TEST(HostOf, MapsACapitalSharpSAsBrowsersDo) {
  expect_host("xn--fa-hia.example",
              {"fa\u00df.example", "http://FA\u1e9e.example/", "http://fa%E1%BA%9E.example"});
  EXPECT_EQ(host_of("\u1e9e\u1e9e.\u1e9e"), host_of("\u00df\u00df.\u00df"));
}

TEST(HostOf, SeesThroughEverySpellingOfAnAddress) {
  expect_host("192.0.2.1", {"192.0.2.1.", "http://3221225985/", "0xC0.0.0x201", "0300.0.2.1",
                            "%3192.0.2.1", "\uff1192.0.2.1", "http://[::ffff:c000:201]"});
  expect_host("[2001:db8::1]", {"[2001:DB8::1]", "http://[2001:0db8:0:0:0:0:0:1]:80/"});
}

TEST(HostOf, NeverTakesAnAddressForAName) {
  for (const std::string url : {"http://192.0x.2.0", "http://192.0.2.0X./"}) {
    EXPECT_EQ(host_of(url).value_or("192.0.2.0"), "192.0.2.0") << url;
  }
  expect_host(std::nullopt, {"192.0.2.256", "example.1"});
}

TEST(HostOf, NeverTakesAPathForAHost) {
  expect_host(std::nullopt, {"ads.example:/a", "ads.example:///a", R"(ads.example:\a)"});
}

TEST(HostOf, KeepsOddNamesThatExist) {
  for (const std::string name : {"r3---sn.example", "-a-.example", "_a.example", "1.2.example"}) {
    EXPECT_EQ(host_of(name), name);
  }
}

TEST(HostOf, RefusesTextWithoutAValidHost) {
  expect_host(std::nullopt,
              {"", " ", ".", "http://", "/path", "file:///a", "javascript:alert(1)", "two words",
               "a..example", "*.example", "a.example:99999", "a.example\0.b"s, "a%00.example",
               "a%2Fb.example", "a\uff0fb.example", "\xff.example", "[::g]",
               std::string(64, 'a') + ".example", std::string(1 << 20, 'a')});
}

class WithFolder : public testing::Test {
 protected:
  Strings read(std::string_view content) {
    bloomline::test::write_file(folder / "list.txt", content);
    return read_list(folder / "list.txt");
  }

  static Strings numbered(const std::string& prefix, size_t count) {
    Strings hosts;
    for (size_t i = 0; i < count; ++i) hosts.push_back(prefix + std::to_string(i) + ".example");
    return hosts;
  }

  bloomline::test::ScratchFolder folder;
  std::filesystem::path database = folder / "list.db";
};
using ReadList = WithFolder;
using Blocking = WithFolder;

TEST_F(ReadList, TakesPlainListsWithAnyLineEnds) {
  for (const std::string end : {"\n", "\r\n", "\r"}) {
    const Strings lines{"\ufeff# Ads", "", " A.example\t# a.example#1 ", "\ufeffb.example",
                        "https://c.example/#top"};
    std::string content;
    for (const std::string& line : lines) content.append(line).append(end);
    EXPECT_THAT(read(content + "d.example"),
                ElementsAre("a.example", "b.example", "c.example", "d.example"));
    EXPECT_THAT([&] { read(content + "?"); }, throws<std::invalid_argument>("list.txt:6:"));
  }
}

TEST_F(ReadList, TakesHostsFilesButNotTheirLocalNames) {
  EXPECT_THAT(read("127.0.0.1 localhost localhost.localdomain\n255.255.255.255 broadcasthost\n"
                   "fe80::1%lo0 localhost\nff02::1 ip6-allnodes\n0.0.0.0 0.0.0.0\n"
                   "0.0.0.0\ta.example  b.example#why\n::1 ip6-ads.example\n"),
              ElementsAre("a.example", "b.example", "ip6-ads.example"));
}

TEST_F(ReadList, RefusesWhatItCouldMisread) {
  for (const std::string line : {"My list", "a.example b.example", "192.0.2.1 good.example",
                                 "good.example##.banner", "||a.example^", "1,a.example"}) {
    EXPECT_THAT([&] { read("a.example\n" + line); },
                throws<std::invalid_argument>("list.txt:2:", line));
  }
  EXPECT_THAT([&] { read("#\0 \0a\0"s); }, throws<std::invalid_argument>("UTF-8"));
  EXPECT_THAT([&] { read(""); }, throws<std::invalid_argument>("list.txt has no hosts"));
  EXPECT_THAT([&] { read_list(folder / "absent"); }, throws<bloomline::FileError>("absent"));
  EXPECT_THAT([&] { read_list(folder.path()); }, throws<bloomline::FileError>("directory"));
}

TEST_F(Blocking, BlocksTheListedHostsAndNoOthers) {
  const Strings listed{"www.baidu.com", "www.360.com", "www.tencent.com"};
  EXPECT_EQ(Blocklist(database).add(listed), 3);

  Blocklist reopened(database);
  EXPECT_FALSE(reopened.add("https://WWW.360.com/"));
  EXPECT_THAT(reopened.check(listed), Each(Verdict::kBlocked));
  EXPECT_THAT(reopened.check(Strings{"baidu.com", "a.www.360.com", "www.tencent.com.example",
                                     "http://www.baidu.com@example.com/www.360.com"}),
              Each(Verdict::kAllowed));
  EXPECT_EQ(reopened.check("HTTP://www.Baidu.com:81/s"), Verdict::kBlocked);
  EXPECT_EQ(reopened.check("example.com"), Verdict::kAllowed);
  EXPECT_EQ(reopened.check("http://"), Verdict::kInvalid);
}

TEST_F(Blocking, GrowsAndNeverBlocksAFalsePositive) {
  Blocklist blocklist(database);
  const Strings listed = numbered("listed", 8000);
  for (size_t i = 0; i < listed.size(); i += 400) blocklist.add(std::span(listed).subspan(i, 400));

  const Strings clean = numbered("clean", 200'000);
  EXPECT_THAT(blocklist.check_hosts(clean), Each(Verdict::kAllowed));
  EXPECT_GT(blocklist.database_queries(), 0) << "the filter was never wrong, so nothing is shown";
  EXPECT_LT(blocklist.database_queries(), clean.size() / 1000);
  EXPECT_THAT(blocklist.check(listed), Each(Verdict::kBlocked));
}

TEST_F(Blocking, ABatchWithABadUrlAddsNothing) {
  Blocklist blocklist(database);
  const Strings urls{"a.example", "not a URL"};
  EXPECT_THAT([&] { blocklist.add(urls); }, throws<std::invalid_argument>("not a URL"));
  EXPECT_THAT(blocklist.check(urls), ElementsAre(Verdict::kAllowed, Verdict::kInvalid));
}

TEST_F(Blocking, WritersTakeTurns) {
  Blocklist(database).add("a.example");
  std::future<Verdict> second;
  {
    Blocklist first(database);
    second = std::async(std::launch::async, [&] {
      Blocklist blocklist(database);
      blocklist.add("c.example");
      return blocklist.check("b.example");
    });
    ASSERT_EQ(second.wait_for(std::chrono::milliseconds(100)), std::future_status::timeout);
    EXPECT_TRUE(first.add("b.example"));
  }
  EXPECT_EQ(second.get(), Verdict::kBlocked);
  EXPECT_EQ(Blocklist(database).check("c.example"), Verdict::kBlocked);
}

TEST_F(Blocking, AReaderWritesNothingAndKeepsWritersOut) {
  Blocklist(database).add("a.example");
  Blocklist reader(database, Blocklist::Access::kRead);
  EXPECT_THAT([&] { reader.add("b.example"); }, throws<SQLite::Exception>("readonly"));
  EXPECT_THAT([&] { Blocklist(database).add("b.example"); }, throws<SQLite::Exception>("locked"));
  EXPECT_EQ(reader.check("a.example"), Verdict::kBlocked);
  EXPECT_EQ(Blocklist(database, Blocklist::Access::kRead).check("a.example"), Verdict::kBlocked);
}

TEST_F(Blocking, AReaderUndoesAWriteThatWasCutShort) {
  Blocklist(database).add("a.example");
  SQLite::Database writer(database, SQLite::OPEN_READWRITE);
  // So small a cache sends the changes to the file before any commit.
  writer.exec(
      "PRAGMA cache_size = 1; BEGIN; DELETE FROM hosts;"
      "INSERT INTO hosts VALUES ('b.example'), (hex(zeroblob(100000)))");
  // A copy is what a kill would leave: the same files, and no locks.
  const std::string left = std::string(database) + "-left";
  std::filesystem::copy(database, left);
  std::filesystem::copy(std::string(database) + "-journal", left + "-journal");
  ASSERT_THAT([&] { return SQLite::Database(left).tableExists("hosts"); },
              throws<SQLite::Exception>("readonly"));

  Blocklist reader(left, Blocklist::Access::kRead);
  EXPECT_EQ(reader.check("a.example"), Verdict::kBlocked);
  EXPECT_EQ(reader.check("b.example"), Verdict::kAllowed);
  EXPECT_EQ(Blocklist(left, Blocklist::Access::kRead).check("a.example"), Verdict::kBlocked);
}

TEST_F(Blocking, AReaderLeavesAnotherProgramsDatabaseAlone) {
  SQLite::Database(database, SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE)
      .exec("CREATE TABLE t (x)");
  const auto before = bloomline::test::read_file(database);
  EXPECT_THAT([&] { return Blocklist(database, Blocklist::Access::kRead).check("a.example"); },
              throws<std::invalid_argument>("is not a blocklist"));
  EXPECT_EQ(bloomline::test::read_file(database), before);
}

TEST_F(Blocking, LoadsARealHostsFile) {
  const std::string path = BLOOMLINE_SOURCE_DIR "/../shared/data/adaway/hosts.txt";
  if (!std::filesystem::exists(path)) GTEST_SKIP() << path << " is absent";
  Blocklist blocklist(database);
  EXPECT_EQ(blocklist.add_hosts(read_list(path)), 6540);
  EXPECT_EQ(blocklist.check("https://analytics.163.com/a.js"), Verdict::kBlocked);
  EXPECT_THAT(blocklist.check(Strings{"163.com", "localhost", "127.0.0.1"}),
              Each(Verdict::kAllowed));
}

}  // namespace
}  // namespace examples
