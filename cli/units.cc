#include "cli/units.h"

#include <cctype>
#include <charconv>
#include <cmath>

namespace bloomline::cli {
namespace {

constexpr std::string_view kPrefixes = "KMGT";

// A number, then perhaps one of the prefixes, each of which is `step` times the one before.
std::optional<double> parse_scaled(std::string_view text, double step) {
  double value = 0;
  const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc()) return std::nullopt;
  const std::string_view suffix = text.substr(rest - text.data());
  if (!suffix.empty()) {
    const size_t index = kPrefixes.find(std::toupper(static_cast<unsigned char>(suffix[0])));
    if (suffix.size() > 1 || index == std::string_view::npos) return std::nullopt;
    value *= std::pow(step, index + 1);
  }
  return value >= 0 && value < 0x1p63 ? std::optional(value) : std::nullopt;
}

}  // namespace

std::optional<uint64_t> parse_size(std::string_view text) {
  if (text.ends_with('B') || text.ends_with('b')) text.remove_suffix(1);
  if (text.ends_with('i')) text.remove_suffix(1);
  const std::optional bytes = parse_scaled(text, 1024);
  return bytes ? std::optional<uint64_t>(*bytes) : std::nullopt;
}

std::optional<uint64_t> parse_count(std::string_view text) {
  std::string plain(text);
  // A comma before anything but three digits may be a decimal comma, and is left to be refused.
  constexpr size_t kGroup = 4;
  for (size_t end = plain.size(); end > kGroup; end -= kGroup) {
    if (plain[end - kGroup] != ',' || std::isdigit(static_cast<unsigned char>(plain.back())) == 0) {
      break;
    }
    plain.erase(end - kGroup, 1);
  }
  std::erase(plain, '_');
  const std::optional count = parse_scaled(plain, 1000);
  if (!count || std::abs(*count - std::round(*count)) > 1e-3) return std::nullopt;
  return std::llround(*count);
}

}  // namespace bloomline::cli
