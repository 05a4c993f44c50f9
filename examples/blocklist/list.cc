#include "examples/blocklist/list.h"

#include <bloomline/errors.h>
#include <fmt/format.h>

#include <cerrno>
#include <fstream>
#include <iterator>
#include <optional>
#include <sstream>
#include <stdexcept>
#include <string_view>
#include <utility>

#include "examples/blocklist/host.h"

namespace examples {
namespace {

// The names that hosts files give to the machine itself. They are not there to be blocked.
bool is_local(std::string_view host) {
  return host == "localhost" || host == "localhost.localdomain" || host == "local" ||
         host == "broadcasthost" || host == "0.0.0.0" ||
         (host.starts_with("ip6-") && host.find('.') == std::string_view::npos);
}

// A hosts file blocks a name by giving it an address that leads nowhere.
bool is_dead_end(std::string_view address) {
  return address == "0.0.0.0" || address == "0" || address.starts_with("127.") || address == "::" ||
         address == "::1";
}

void read_line(std::string_view line, std::vector<std::string>& hosts) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";  // `cat` leaves these mid-file.
  if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
  if (line.find('\0') != std::string_view::npos) {
    throw std::invalid_argument("this is not UTF-8 text; unpack the file, or save it as UTF-8");
  }
  std::istringstream text(std::string(line.substr(0, line.find('#'))));
  const std::vector<std::string> fields(std::istream_iterator<std::string>(text), {});

  const bool has_address = fields.size() > 1;
  // To an ad blocker, "example.com##.banner" hides a part of a site that is not to be blocked.
  const bool is_page_rule = fields.size() == 1 && fields[0].find('/') == std::string::npos &&
                            line.find(fields[0] + '#') < line.find('#');
  for (size_t i = has_address ? 1 : 0; i < fields.size(); ++i) {
    std::optional<std::string> host = host_of(fields[i]);
    if (host && is_local(*host)) continue;
    if (!host || is_page_rule || (has_address && !is_dead_end(fields[0]))) {
      throw std::invalid_argument(
          fmt::format("\"{:.80}\" is not a URL, a host, or 0.0.0.0 followed by hosts; correct the "
                      "line or start it with #",
                      line));
    }
    hosts.push_back(std::move(*host));
  }
}

}  // namespace

std::vector<std::string> read_list(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::vector<std::string> hosts;
  size_t number = 0;
  try {
    for (std::string piece; std::getline(file, piece);) {
      // A line ends with LF, CRLF or CR. Otherwise one comment could swallow a whole file.
      std::istringstream lines(piece.ends_with('\r') ? piece : piece + '\r');
      for (std::string line; std::getline(lines, line, '\r');) {
        ++number;
        read_line(line, hosts);
      }
    }
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(fmt::format("{}:{}: {}", path.string(), number, error.what()));
  }
  if (!file.eof()) throw bloomline::FileError("read", path, errno);
  // A list with no hosts is most likely a failed download.
  if (hosts.empty()) throw std::invalid_argument(path.string() + " has no hosts to block");
  return hosts;
}

}  // namespace examples
