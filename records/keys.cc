#include "records/keys.h"

#include <bloomline/spec.h>

#include <charconv>
#include <cmath>
#include <cstring>
#include <optional>

#include "bloomline/records/text.h"

namespace bloomline::records {
namespace {

// A filter knows a number by 64 bits, which are the same for -1 and 2^64 - 1. The sort tells them
// apart for exact answers.
struct Number {
  enum class Sort : char { kNatural, kNegative, kOther };

  uint64_t canonical;
  Sort sort;

  static Number of(int64_t value) {
    return {spec::canonical(value), value < 0 ? Sort::kNegative : Sort::kNatural};
  }
};

template <class T>
std::optional<T> parse(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  T value{};
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || stop != text.data() + text.size()) return std::nullopt;
  return value;
}

Number parse_integer(std::string_view text, const Block& block, size_t i) {
  if (text.starts_with('-')) {
    if (const std::optional value = parse<int64_t>(text)) return Number::of(*value);
  } else if (const std::optional value = parse<uint64_t>(text)) {
    return {*value, Number::Sort::kNatural};
  }
  // What a column of integers becomes in pandas once a value is missing.
  if (text.ends_with(".0")) {
    const std::optional value = parse<int64_t>(text.substr(0, text.size() - 2));
    if (value && !spec::is_large_float(static_cast<double>(*value))) return Number::of(*value);
  }
  block.fail(block.records[i],
             excerpt(text) + " is not a decimal integer from -2^63 to 2^64 - 1, as these keys are");
}

Number parse_float(std::string_view text, Block& block, size_t i) {
  const std::optional value = parse<double>(text);
  if (!value) block.fail(block.records[i], excerpt(text) + " is not a number, as these keys are");
  if (spec::is_large_float(*value)) block.kind = KeyKind::kLargeFloats;
  const bool is_integer = *value >= -0x1p63 && *value < 0x1p64 && std::trunc(*value) == *value;
  using enum Number::Sort;
  return {spec::canonical(*value), !is_integer ? kOther : *value < 0 ? kNegative : kNatural};
}

void make_numbers(Block& block, Notation type) {
  const bool are_integers = type == Notation::kInteger;
  block.kind = are_integers ? KeyKind::kIntegers : KeyKind::kFloats;
  std::vector<std::string_view>& texts = block.columns[0];
  // What a blank hashes as. It matters only where blanks are keys, and 0 is too common a key.
  constexpr uint64_t kBlank = spec::kFloatTag;
  block.parsed.assign(texts.size(), kBlank);
  block.encoded.assign(texts.size(), "");
  block.encoded_bytes.grow_to(texts.size() * (sizeof(uint64_t) + 1));
  char* free = block.encoded_bytes.data();
  for (size_t i = 0; i < texts.size(); ++i) {
    texts[i] = trim(texts[i]);
    if (texts[i].empty()) continue;
    const Number number =
        are_integers ? parse_integer(texts[i], block, i) : parse_float(texts[i], block, i);
    block.parsed[i] = number.canonical;
    std::memcpy(free, &number.canonical, sizeof(uint64_t));
    free[sizeof(uint64_t)] = static_cast<char>(number.sort);
    block.encoded[i] = {free, sizeof(uint64_t) + (number.sort == Number::Sort::kNatural ? 0 : 1)};
    free += block.encoded[i].size();
  }
  block.numbers = block.parsed;
  block.exact = block.encoded;
}

// Lines may be any bytes, but a table holds text, and "Zo\xeb" would silently miss "Zoë".
void check_encoding(const Block& block) {
  if (is_utf8(block.text)) return;
  for (const auto& column : block.columns) {
    for (size_t i = 0; i < column.size(); ++i) {
      if (is_utf8(column[i])) continue;
      block.fail(block.records[i], excerpt(column[i]) +
                                       " is not UTF-8; name the file's encoding, as in "
                                       "--encoding WINDOWS-1252");
    }
  }
}

}  // namespace

void make_keys(Block& block, const InputOptions& options) {
  if (options.raw) return;
  block.blank_is_null = !options.columns.empty();
  if (options.type != Notation::kText) return make_numbers(block, options.type);
  if (block.heading->is_table() && !options.any_encoding) check_encoding(block);
  block.exact = block.columns[0];
}

}  // namespace bloomline::records
