#include "records/numbers.h"

#include <bloomline/spec.h>

#include <charconv>
#include <optional>

#include "bloomline/records/text.h"

namespace bloomline::records {
namespace {

template <class T>
std::optional<T> parse(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  T value{};
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || stop != text.data() + text.size()) return std::nullopt;
  return value;
}

uint64_t parse_integer(const Block& block, size_t i) {
  const std::string_view text = block.fields[i];
  if (text.starts_with('-')) {
    if (const std::optional value = parse<int64_t>(text)) return spec::canonical(*value);
  } else if (const std::optional value = parse<uint64_t>(text)) {
    return *value;
  }
  // What a column of integers becomes in pandas once a value is missing.
  if (text.ends_with(".0")) {
    const std::optional value = parse<int64_t>(text.substr(0, text.size() - 2));
    if (value && !spec::is_large_float(static_cast<double>(*value))) return spec::canonical(*value);
  }
  block.fail(block.records[i],
             excerpt(text) + " is not a decimal integer from -2^63 to 2^64 - 1, as these keys are");
}

uint64_t parse_float(Block& block, size_t i) {
  const std::optional value = parse<double>(block.fields[i]);
  if (!value) {
    block.fail(block.records[i], excerpt(block.fields[i]) + " is not a number, as these keys are");
  }
  if (spec::is_large_float(*value)) block.kind = KeyKind::kLargeFloats;
  return spec::canonical(*value);
}

}  // namespace

void parse_numbers(Block& block, Notation type) {
  const bool are_integers = type == Notation::kInteger;
  block.kind = are_integers ? KeyKind::kIntegers : KeyKind::kFloats;
  // What a blank hashes as. It matters only where blanks are keys, and 0 is too common a key.
  constexpr uint64_t kBlank = spec::kFloatTag;
  block.parsed.assign(block.fields.size(), kBlank);
  for (size_t i = 0; i < block.fields.size(); ++i) {
    block.fields[i] = trim(block.fields[i]);
    if (block.fields[i].empty()) continue;
    block.parsed[i] = are_integers ? parse_integer(block, i) : parse_float(block, i);
  }
  block.numbers = block.parsed;
}

}  // namespace bloomline::records
