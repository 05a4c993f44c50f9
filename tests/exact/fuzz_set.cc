// Any bytes are either refused with a FormatError, or are a set that survives saving and loading.
#include <bloomline/bloomline.h>
#include <bloomline/set_file.h>

#include <cstdlib>
#include <cstring>
#include <optional>
#include <string>

namespace {

// Reads the keys as the program does, through a buffer that most of them straddle. Returns their
// number, or nothing if the bytes are refused.
std::optional<size_t> count_streamed_keys(std::span<const std::byte> saved) {
  try {
    bloomline::SetReader reader(bloomline::format::Reader(saved), 16);
    size_t count = 0;
    for (std::span keys = reader.next(); !keys.empty(); keys = reader.next()) count += keys.size();
    return count;
  } catch (const bloomline::FormatError&) {
    return std::nullopt;
  }
}

void open_set(std::span<const std::byte> saved) {
  const std::optional<size_t> streamed = count_streamed_keys(saved);
  bloomline::Set set;
  try {
    set = bloomline::Set::from_bytes(saved);
  } catch (const bloomline::FormatError&) {
    return;
  }
  if (streamed != set.size()) std::abort();
  const bloomline::Set again = bloomline::Set::from_bytes(set.to_bytes());
  if (again != set || again.key_type() != set.key_type()) std::abort();

  // Text makes nulls of the NaNs in a column that has nothing else.
  const std::vector<std::string> text{"a"};
  const std::vector<bloomline::Keys> columns(std::max<size_t>(set.key_type().columns().size(), 1),
                                             text);
  try {
    set.add(bloomline::Keys::compound(columns));
  } catch (const bloomline::Error&) {
    if (again != set) std::abort();
    return;
  }
  if (set.count(bloomline::Keys::compound(columns)) != 1) std::abort();
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  open_set(std::as_bytes(std::span(data, size)));
  if (size < 64) return 0;
  // No mutation guesses the checksums of the body and of the header, so make them right.
  std::string mended(data, data + size);
  const uint64_t of_body = bloomline::spec::hash(std::string_view(mended).substr(64), 0);
  std::memcpy(&mended[48], &of_body, sizeof of_body);
  const uint64_t of_header = bloomline::spec::hash(std::string_view(mended).substr(0, 56), 0);
  std::memcpy(&mended[56], &of_header, sizeof of_header);
  open_set(std::as_bytes(std::span(mended)));
  return 0;
}
