// Decimals as values: equal ones become one `Value`, at any scale and width.
#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstring>
#include <optional>
#include <utility>

#include "bloomline/decimal_column.h"
#include "bloomline/errors.h"
#include "bloomline/message.h"
#include "bloomline/text.h"
#include "bloomline/values.h"
#include "common/xxh3.h"

namespace bloomline {
namespace {

// An unsigned integer of 256 bits, lowest word first.
struct Magnitude {
  static constexpr size_t kWords = 4;
  std::array<uint64_t, kWords> words{};

  [[nodiscard]] bool fits_word() const { return (words[1] | words[2] | words[3]) == 0; }

  void negate() {
    bool carry = true;
    for (uint64_t& word : words) {
      word = ~word + (carry ? 1 : 0);
      carry = carry && word == 0;
    }
  }

  void append_digit(unsigned digit) {
    __uint128_t carry = digit;
    for (uint64_t& word : words) {
      carry += __uint128_t{word} * 10;
      word = static_cast<uint64_t>(carry);
      carry >>= 64;
    }
  }

  // Divides by ten if that leaves no remainder, and returns whether it did.
  bool drop_zero() {
    if (fits_word()) {
      if (words[0] % 10 != 0) return false;
      words[0] /= 10;
      return true;
    }
    // 2^64 leaves 1 when divided by 5, so the words' remainders add up to that of the whole.
    const uint64_t fives = words[0] % 5 + words[1] % 5 + words[2] % 5 + words[3] % 5;
    if (words[0] % 2 != 0 || fives % 5 != 0) return false;
    // Half a word at a time, since dividing 128 bits is many times as slow.
    uint64_t rest = 0;
    for (size_t i = words.size(); i-- > 0;) {
      if (rest == 0 && words[i] == 0) continue;
      const uint64_t high = rest << 32 | words[i] >> 32;
      const uint64_t low = high % 10 << 32 | (words[i] & UINT32_MAX);
      words[i] = high / 10 << 32 | low / 10;
      rest = low % 10;
    }
    return true;
  }
};

// The number `magnitude * 10^exponent`, with a sign.
struct Decimal {
  bool is_negative = false;
  Magnitude magnitude;
  int64_t exponent = 0;
};

std::optional<Value> as_integer(const Decimal& decimal) {
  if (decimal.exponent < 0 || !decimal.magnitude.fits_word()) return std::nullopt;
  uint64_t whole = decimal.magnitude.words[0];
  for (int64_t i = 0; i < decimal.exponent; ++i) {
    if (__builtin_mul_overflow(whole, 10, &whole)) return std::nullopt;
  }
  if (!decimal.is_negative) return Value::number(whole);
  if (whole > spec::kSignBit) return std::nullopt;
  return Value::number(static_cast<int64_t>(0 - whole));
}

// The spelling of docs/spec.md: the exponent, the sign, and the magnitude's bytes up to the highest
// that is not zero. Only the first `kWords` words of the magnitude may have any.
template <size_t kWords>
std::string_view spell(const Decimal& decimal, Arena& arena) {
  constexpr size_t kHeadBytes = sizeof decimal.exponent + 1;
  char* const bytes = arena.take(kHeadBytes + kWords * sizeof(uint64_t));
  std::memcpy(bytes, &decimal.exponent, sizeof decimal.exponent);
  bytes[sizeof decimal.exponent] = decimal.is_negative ? 1 : 0;
  size_t bits = 0;
  for (size_t i = 0; i < kWords; ++i) {
    const uint64_t word = decimal.magnitude.words[i];
    std::memcpy(bytes + kHeadBytes + i * sizeof word, &word, sizeof word);
    if (word != 0) bits = 64 * i + std::bit_width(word);
  }
  return {bytes, kHeadBytes + (bits + 7) / 8};
}

// A value of `Form::kWide` still lacks its word, which is `digest_of` its bytes.
template <size_t kWords>
Value without_digest(Decimal decimal, Arena& arena) {
  if (decimal.magnitude.fits_word() && decimal.magnitude.words[0] == 0) return Value::number(0);
  while (decimal.magnitude.drop_zero()) ++decimal.exponent;
  if (const std::optional integer = as_integer(decimal)) return *integer;
  return {Form::kWide, trait::kIntegers | trait::kFractions, 0, spell<kWords>(decimal, arena)};
}

uint64_t digest_of(std::string_view spelling) {
  return XXH3_64bits(spelling.data(), spelling.size());
}

Value to_value(const Decimal& decimal, Arena& arena) {
  Value value = without_digest<Magnitude::kWords>(decimal, arena);
  if (value.form == Form::kWide) value.word = digest_of(value.bytes);
  return value;
}

// Takes a leading sign off the text, and returns whether it was a minus.
bool take_sign(std::string_view& text) {
  const bool is_minus = text.starts_with('-');
  if (is_minus || text.starts_with('+')) text.remove_prefix(1);
  return is_minus;
}

std::optional<int64_t> parse_exponent(std::string_view text) {
  const bool is_negative = take_sign(text);
  uint32_t size = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), size);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return is_negative ? -int64_t{size} : int64_t{size};
}

std::optional<Decimal> parse(std::string_view text) {
  constexpr size_t kMostDigits = 76;
  Decimal decimal{.is_negative = take_sign(text), .magnitude = {}};
  if (const size_t mark = text.find_first_of("eE"); mark != std::string_view::npos) {
    const std::optional exponent = parse_exponent(text.substr(mark + 1));
    if (!exponent) return std::nullopt;
    decimal.exponent = *exponent;
    text = text.substr(0, mark);
  }
  if (text.empty() || text == ".") return std::nullopt;

  size_t digits = 0;
  size_t zeros = 0;  // Those since the last other digit. They count only if another follows.
  bool is_fraction = false;
  for (const char digit : text) {
    if (digit == '.' && !std::exchange(is_fraction, true)) continue;
    if (digit < '0' || digit > '9') return std::nullopt;
    decimal.exponent -= is_fraction ? 1 : 0;
    if (digit == '0') {
      zeros += digits > 0 ? 1 : 0;
      continue;
    }
    digits += zeros + 1;
    if (digits > kMostDigits) return std::nullopt;
    for (; zeros > 0; --zeros) decimal.magnitude.append_digit(0);
    decimal.magnitude.append_digit(digit - '0');
  }
  decimal.exponent += static_cast<int64_t>(zeros);
  return decimal;
}

Decimal from_unscaled(std::string_view unscaled, int32_t scale) {
  Decimal decimal{.is_negative = static_cast<int8_t>(unscaled.back()) < 0,
                  .magnitude = {},
                  .exponent = -int64_t{scale}};
  decimal.magnitude.words.fill(decimal.is_negative ? ~uint64_t{0} : 0);
  unscaled.copy(reinterpret_cast<char*>(decimal.magnitude.words.data()), sizeof decimal.magnitude);
  if (decimal.is_negative) decimal.magnitude.negate();
  return decimal;
}

// Out of line, so that the loop over everyday decimals keeps its numbers in registers.
[[gnu::noinline]] Value any_without_digest(std::string_view unscaled, int32_t scale, Arena& arena) {
  return without_digest<Magnitude::kWords>(from_unscaled(unscaled, scale), arena);
}

// For a column of `Integer`s. Everyday decimals fit 64 bits, whatever their column's width.
template <class Integer>
[[gnu::flatten]] void read_without_digests(FixedStrings column, int32_t scale, Rows rows,
                                           Values& values) {
  values.fill(rows, [=, &values](size_t row) {
    Integer unscaled = 0;
    std::memcpy(&unscaled, column.bytes + row * sizeof unscaled, sizeof unscaled);
    const auto low = static_cast<int64_t>(unscaled);
    if (unscaled != low) return any_without_digest(column[row], scale, values.arena);
    if (scale == 0) return Value::number(low);
    const uint64_t size = low < 0 ? 0 - static_cast<uint64_t>(low) : low;
    return without_digest<1>({low < 0, {{size}}, -int64_t{scale}}, values.arena);
  });
}

}  // namespace

[[gnu::flatten]] void DecimalColumn::read(Rows rows, Values& values) const {
  if (unscaled_.width == sizeof(__int128_t)) {
    read_without_digests<__int128_t>(unscaled_, scale_, rows, values);
  } else if (unscaled_.width == sizeof(int64_t)) {
    read_without_digests<int64_t>(unscaled_, scale_, rows, values);
  } else if (unscaled_.width == sizeof(int32_t)) {
    read_without_digests<int32_t>(unscaled_, scale_, rows, values);
  } else {
    values.fill(
        rows, [&](size_t row) { return any_without_digest(unscaled_[row], scale_, values.arena); });
  }
  // Hashing is a second pass, since a processor stalls when it reads bytes that it has only just
  // written in smaller pieces.
  if (!values.has(Form::kWide)) return;
  for (size_t i = 0; i < values.size; ++i) {
    if (values.forms[i] == Form::kWide) values.words[i] = digest_of(values.bytes[i]);
  }
}

Value Value::decimal(std::string_view unscaled, int32_t scale, Arena& arena) {
  return to_value(from_unscaled(unscaled, scale), arena);
}

Value Value::parse_decimal(std::string_view text, Arena& arena) {
  if (const std::optional decimal = parse(text)) return to_value(*decimal, arena);
  throw ArgumentError(
      message(excerpt_of(text), " is not a decimal number of up to 76 significant digits"));
}

}  // namespace bloomline
