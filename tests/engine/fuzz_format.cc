// Any bytes are either refused with a FormatError, or are a filter, fixed or growing, that works
// and saves as it came.
#include <bloomline/bloomline.h>

#include <chrono>
#include <cstdlib>
#include <cstring>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace {

using bloomline::KeyKind;
using bloomline::Keys;

constexpr size_t kVersionOffset = 8;

uint64_t seed_of(const bloomline::Filter& filter) { return filter.shape().seed; }
uint64_t seed_of(const bloomline::GrowingFilter& filter) { return filter.growth().seed; }

// Gives the filter keys of several types, so that the key type from the file converts or refuses
// them. A key that is taken must be found.
template <class Filter>
void add_values(Filter& filter) {
  const std::vector<std::string> text{" Stra\u00dfe "};
  const std::vector<std::string> digits{"123E4567e89b12d3a456426614174000"};
  const std::vector<int64_t> integers{7};
  const std::vector<double> floats{0.5};
  const Keys times = Keys::times(bloomline::Family::kTimestamps, integers, std::chrono::seconds(1));
  for (const Keys& column : {Keys(text), Keys(digits), Keys(integers), Keys(floats), times}) {
    const std::vector columns(std::max<size_t>(filter.key_type().columns().size(), 1), column);
    const Keys key = Keys::compound(columns);
    try {
      filter.add(key, {.allow_overfill = true});
    } catch (const bloomline::KeyKindError&) {
      continue;
    } catch (const bloomline::MalformedKeyError&) {
      continue;
    }
    if (filter.count(key) != 1) std::abort();
  }
}

template <class Filter>
void exercise(Filter& filter, std::span<const std::byte> saved) {
  // A file of an older version is saved in the current one, so only its filter stays the same.
  const std::vector<std::byte> again = filter.to_bytes();
  if (!(Filter::from_bytes(again) == filter)) std::abort();
  if (again[kVersionOffset] == saved[kVersionOffset] && !std::ranges::equal(again, saved)) {
    std::abort();
  }

  std::vector<uint64_t> hashes(100);
  for (size_t i = 0; i < hashes.size(); ++i) hashes[i] = bloomline::spec::hash(i, saved.size());
  const bloomline::KeyType type =
      filter.key_kind() != KeyKind::kNone
          ? filter.key_type()
          : bloomline::KeyType(bloomline::ColumnType::of(KeyKind::kBytes),
                               filter.key_type().text());
  const Keys keys = Keys::hashed(hashes, seed_of(filter), type);
  try {
    filter.add(keys);
  } catch (const bloomline::OverfillError&) {
    // The keys are in, all the same.
  }
  if (Filter::from_bytes(filter.to_bytes()).count(keys) != keys.size()) std::abort();
  add_values(filter);
}

void open(const std::string& saved) {
  const std::span bytes = std::as_bytes(std::span(saved));
  std::optional<bloomline::AnyFilter> any;
  try {
    any = bloomline::load_any_filter(bloomline::format::Reader(bytes));
  } catch (const bloomline::FormatError&) {
    return;  // The right answer to nearly every input.
  }
  std::visit([&](auto& filter) { exercise(filter, bytes); }, *any);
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
