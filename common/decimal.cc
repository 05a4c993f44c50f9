// Decimals as values: equal ones become one `Value`, at any scale and width.
#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>
#include <optional>
#include <utility>

#include "bloomline/errors.h"
#include "bloomline/message.h"
#include "bloomline/text.h"
#include "bloomline/values.h"

namespace bloomline {
namespace {

// An unsigned integer of 256 bits, lowest word first.
struct Magnitude {
  std::array<uint64_t, 4> words{};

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
    Magnitude quotient;
    __uint128_t rest = 0;
    for (size_t i = words.size(); i-- > 0;) {
      rest = rest << 64 | words[i];
      quotient.words[i] = static_cast<uint64_t>(rest / 10);
      rest %= 10;
    }
    if (rest == 0) *this = quotient;
    return rest == 0;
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

Value to_value(Decimal decimal, Arena& arena) {
  if (decimal.magnitude.fits_word() && decimal.magnitude.words[0] == 0) return Value::number(0);
  while (decimal.magnitude.drop_zero()) ++decimal.exponent;
  if (const std::optional integer = as_integer(decimal)) return *integer;

  // The exponent, the sign, and the magnitude without its high zero bytes.
  std::array<char, sizeof decimal.exponent + 1 + sizeof decimal.magnitude> bytes{};
  std::memcpy(bytes.data(), &decimal.exponent, sizeof decimal.exponent);
  bytes[sizeof decimal.exponent] = decimal.is_negative ? 1 : 0;
  std::memcpy(&bytes[sizeof decimal.exponent + 1], &decimal.magnitude, sizeof decimal.magnitude);
  size_t size = bytes.size() - (decimal.magnitude.fits_word() ? 3 * sizeof(uint64_t) : 0);
  while (bytes[size - 1] == 0) --size;
  const std::string_view kept = arena.copy({bytes.data(), size});
  return {Form::kWide, trait::kIntegers | trait::kFractions, spec::hash(kept, 0), kept};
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

}  // namespace

Value Value::decimal(std::string_view unscaled, int32_t scale, Arena& arena) {
  Decimal decimal{.is_negative = static_cast<int8_t>(unscaled.back()) < 0,
                  .magnitude = {},
                  .exponent = -int64_t{scale}};
  decimal.magnitude.words.fill(decimal.is_negative ? ~uint64_t{0} : 0);
  unscaled.copy(reinterpret_cast<char*>(decimal.magnitude.words.data()), sizeof decimal.magnitude);
  if (decimal.is_negative) decimal.magnitude.negate();
  return to_value(decimal, arena);
}

Value Value::parse_decimal(std::string_view text, Arena& arena) {
  if (const std::optional decimal = parse(text)) return to_value(*decimal, arena);
  throw ArgumentError(
      message(excerpt_of(text), " is not a decimal number of up to 76 significant digits"));
}

}  // namespace bloomline
