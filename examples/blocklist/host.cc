#include "examples/blocklist/host.h"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <fmt/format.h>
#include <netinet/in.h>
#include <strings.h>
#include <unicode/bytestream.h>
#include <unicode/idna.h>

#include <algorithm>
#include <array>
#include <memory>
#include <stdexcept>

namespace examples {
namespace {

// Rewrites a URL so that libcurl reads it as a browser does (url.spec.whatwg.org). Browsers accept
// blanks around the URL, tabs and line ends in it, backslashes, any number of slashes, and an "@"
// in the user info.
std::string tidy(std::string_view text) {
  const auto is_blank = [](unsigned char c) { return c <= ' '; };
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  std::string url(text);
  std::erase_if(url, [](char c) { return c == '\t' || c == '\n' || c == '\r'; });
  std::ranges::replace(url, '\\', '/');

  for (const std::string_view start : {"https:", "http:", "wss:", "ws:", "ftp:", "//"}) {
    if (strncasecmp(url.c_str(), start.data(), start.size()) == 0) {
      url.replace(0, url.find_first_not_of('/', start.size()), "//");
      const size_t last_at = url.rfind('@', url.find_first_of("/?#", 2));
      url.replace(0, last_at == std::string::npos ? 2 : last_at + 1, "http://");
      break;
    }
  }
  // Only "//" opens a host. libcurl would take "ads.example:/a" for a scheme and the host "a".
  if (const size_t end = url.find_first_of(":/?#"); end != std::string::npos) {
    const std::string_view rest = std::string_view(url).substr(end);
    if (rest.starts_with(":/") && rest.find_first_not_of('/', 1) != 3) return {};
  }
  // libcurl refuses control characters even in a path, and a NUL would cut the URL short.
  std::ranges::replace_if(url, is_blank, ' ');
  return url;
}

// The URL's host, percent-decoded. Empty if the URL is invalid.
std::string parse_host(const std::string& url) {
  constexpr unsigned kFlags =
      CURLU_DEFAULT_SCHEME | CURLU_NON_SUPPORT_SCHEME | CURLU_ALLOW_SPACE | CURLU_PATH_AS_IS;
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> parsed(curl_url(), curl_url_cleanup);
  char* host = nullptr;
  if (curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), kFlags) != CURLUE_OK ||
      curl_url_get(parsed.get(), CURLUPART_HOST, &host, 0) != CURLUE_OK) {
    return {};
  }
  return std::unique_ptr<char, decltype(&curl_free)>(host, curl_free).get();
}

// Since Unicode 15.1 a capital sharp s maps to the small one, where ICU before 74 makes it "ss".
std::string with_small_sharp_s(std::string_view name) {
  constexpr std::string_view kCapital = "\u1e9e";
  std::string mapped;
  for (size_t at = 0; (at = name.find(kCapital)) != std::string_view::npos;) {
    mapped.append(name.substr(0, at)).append("\u00df");
    name.remove_prefix(at + kCapital.size());
  }
  mapped.append(name);
  return mapped;
}

// Folds case, width and invisible characters, and encodes what is not ASCII (Unicode's UTS #46).
// Empty if the name is invalid.
std::string to_ascii(const std::string& name) {
  static const std::unique_ptr<const icu::IDNA> idna = [] {
    UErrorCode status = U_ZERO_ERROR;
    auto* made = icu::IDNA::createUTS46Instance(UIDNA_NONTRANSITIONAL_TO_ASCII, status);
    if (made == nullptr) throw std::runtime_error(u_errorName(status));
    return std::unique_ptr<const icu::IDNA>(made);
  }();
  // Real hosts break the rules on hyphens, as in "r3---sn.example.com".
  constexpr uint32_t kHarmless =
      UIDNA_ERROR_LEADING_HYPHEN | UIDNA_ERROR_TRAILING_HYPHEN | UIDNA_ERROR_HYPHEN_3_4;

  std::string ascii;
  icu::StringByteSink<std::string> sink(&ascii);
  icu::IDNAInfo info;
  UErrorCode status = U_ZERO_ERROR;
  idna->nameToASCII_UTF8(name, sink, info, status);
  if (U_FAILURE(status) != 0 || (info.getErrors() & ~kHarmless) != 0) ascii.clear();
  return ascii;
}

bool belongs_in_name(char c) {
  return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '.' || c == '-' || c == '_';
}

// Whether the host's last label is a number. A browser reads such a host as an IPv4 address or
// refuses it, and never takes it for a name.
bool ends_in_number(std::string_view host) {
  const std::string_view label = host.substr(host.rfind('.') + 1);
  const size_t other = label.starts_with("0x") ? label.find_first_not_of("0123456789abcdef", 2)
                                               : label.find_first_not_of("0123456789");
  return other == std::string_view::npos;
}

std::string address_text(int family, const void* address) {
  std::array<char, INET6_ADDRSTRLEN> text{};
  return inet_ntop(family, address, text.data(), text.size());
}

}  // namespace

std::optional<std::string> host_of(std::string_view url) {
  std::string host = parse_host(tidy(url));
  if (host.starts_with('[')) {
    in6_addr v6{};
    if (inet_pton(AF_INET6, host.substr(1, host.size() - 2).c_str(), &v6) != 1) return std::nullopt;
    if (IN6_IS_ADDR_V4MAPPED(&v6)) return address_text(AF_INET, &v6.s6_addr[12]);
    return fmt::format("[{}]", address_text(AF_INET6, &v6));
  }

  host = to_ascii(with_small_sharp_s(host));
  if (host.ends_with('.')) host.pop_back();
  if (host.empty() || !std::ranges::all_of(host, belongs_in_name)) return std::nullopt;
  // An IPv4 address can be spelled in octal, in hexadecimal, or with fewer than four parts.
  if (in_addr v4{}; inet_aton(host.c_str(), &v4) != 0) return address_text(AF_INET, &v4);
  if (ends_in_number(host)) return std::nullopt;  // Browsers read 192.0x.2.1 as 192.0.2.1.
  return host;
}

}  // namespace examples
