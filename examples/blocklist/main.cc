// The blocklist as a program.

#include <fmt/format.h>
#include <sqlite3.h>

#include <array>
#include <cerrno>
#include <exception>
#include <filesystem>
#include <iostream>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "examples/blocklist/blocklist.h"
#include "examples/blocklist/list.h"

namespace examples {
namespace {

constexpr const char* kUsage =
    "usage: blocklist DATABASE add URL...      lists the hosts of URLs\n"
    "       blocklist DATABASE load FILE...    lists the hosts in plain lists or hosts files\n"
    "       blocklist DATABASE check [URL...]  judges URLs, or the lines of standard input\n";

void print_verdicts(Blocklist& blocklist, std::span<const std::string> urls) {
  constexpr std::array kNames{"allowed", "blocked", "invalid"};
  const std::vector<Verdict> verdicts = blocklist.check(urls);
  for (size_t i = 0; i < urls.size(); ++i) {
    std::cout << kNames.at(static_cast<size_t>(verdicts[i])) << '\t' << urls[i] << '\n';
  }
}

void check_standard_input(Blocklist& blocklist) {
  constexpr size_t kBatchSize = 4096;
  std::vector<std::string> urls;
  for (std::string line; std::getline(std::cin, line);) {
    urls.push_back(line);
    // Also answer when no more input is ready, since the caller may be waiting for this verdict.
    if (urls.size() == kBatchSize || std::cin.rdbuf()->in_avail() <= 0) {
      print_verdicts(blocklist, urls);
      urls.clear();
    }
  }
  print_verdicts(blocklist, urls);
  if (std::cin.bad()) throw std::runtime_error("cannot read standard input");
}

// Returns false if there is no such command.
bool run_command(const std::filesystem::path& database, const std::string& command,
                 std::span<const std::string> operands) {
  if (command == "check") {
    if (!std::filesystem::exists(database)) throw bloomline::FileError("open", database, ENOENT);
    Blocklist blocklist(database, Blocklist::Access::kRead);
    // An empty list would allow everything.
    if (blocklist.filter().key_kind() == bloomline::KeyKind::kNone) {
      throw std::invalid_argument(database.string() + " lists no hosts; add or load some first");
    }
    operands.empty() ? check_standard_input(blocklist) : print_verdicts(blocklist, operands);
  } else if (command == "add" && !operands.empty()) {
    std::cout << fmt::format("new hosts: {}\n", Blocklist(database).add(operands));
  } else if (command == "load" && !operands.empty()) {
    std::vector<std::string> hosts;
    for (const std::string& file : operands) {
      const std::vector<std::string> more = read_list(file);
      hosts.insert(hosts.end(), more.begin(), more.end());
    }
    std::cout << fmt::format("new hosts: {}\n", Blocklist(database).add_hosts(hosts));
  } else {
    return false;
  }
  if (!std::cout.flush()) throw std::runtime_error("cannot write to standard output");
  return true;
}

}  // namespace
}  // namespace examples

int main(int argc, char** argv) {
  std::ios::sync_with_stdio(false);
  try {
    if (argc >= 3 &&
        examples::run_command(argv[1], argv[2], std::vector<std::string>(argv + 3, argv + argc))) {
      return 0;
    }
    std::cerr << examples::kUsage;
    return 2;
  } catch (const SQLite::Exception& error) {
    std::cerr << "blocklist: " << argv[1] << ": " << error.what() << '\n';
    if (error.getExtendedErrorCode() == SQLITE_READONLY_ROLLBACK) {
      std::cerr << "blocklist: a write to it was cut short; undoing that needs write access\n";
    } else if (error.getExtendedErrorCode() == SQLITE_IOERR_LOCK) {
      std::cerr << "blocklist: is it another program's database? One in WAL mode is not read\n";
    }
  } catch (const std::exception& error) {
    std::cerr << "blocklist: " << error.what() << '\n';
  }
  return 1;
}
