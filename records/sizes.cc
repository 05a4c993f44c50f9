#include "bloomline/records/sizes.h"

#include <fmt/format.h>

#include <cmath>
#include <string_view>

namespace bloomline::records {

std::string format_size(uint64_t bytes) {
  constexpr std::string_view kPrefixes = "KMGT";
  if (bytes < kKiB) return fmt::format("{} B", bytes);
  double value = static_cast<double>(bytes) / kKiB;
  size_t prefix = 0;
  for (; value >= kKiB && prefix + 1 < kPrefixes.size(); ++prefix) value /= kKiB;
  return fmt::format("{:g} {}iB", std::round(value * 10) / 10, kPrefixes[prefix]);
}

}  // namespace bloomline::records
