// Any bytes are either refused with a FormatError, or are a filter that works and saves as it came.
#include <bloomline/bloomline.h>

#include <cstdlib>
#include <cstring>
#include <string>

namespace {

void open(const std::string& saved) {
  const std::span bytes = std::as_bytes(std::span(saved));
  try {
    bloomline::Filter filter = bloomline::Filter::from_bytes(bytes);
    if (!std::ranges::equal(filter.to_bytes(), bytes)) std::abort();
    const std::vector<uint64_t> hashes(100, saved.size() * bloomline::spec::kGoldenStep);
    const auto kind = std::max(filter.key_kind(), bloomline::KeyKind::kBytes);
    const auto keys = bloomline::Keys::hashed(hashes, filter.shape().seed, kind);
    try {
      filter.add(keys);
    } catch (const bloomline::OverfillError&) {
      // The keys are in, all the same.
    }
    if (filter.count(keys) != keys.size()) std::abort();
  } catch (const bloomline::FormatError&) {
    // The right answer to nearly every input.
  }
}

void store_checksum(std::string& saved, size_t offset, size_t first, size_t size) {
  const uint64_t checksum = bloomline::spec::hash(std::string_view(saved).substr(first, size), 0);
  std::memcpy(&saved[offset], &checksum, sizeof checksum);
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  std::string saved(data, data + size);
  open(saved);
  // No mutation guesses a checksum, so also try the input with both made right.
  if (size >= 64) {
    store_checksum(saved, 48, 64, size);
    store_checksum(saved, 56, 0, 56);
    open(saved);
  }
  return 0;
}
