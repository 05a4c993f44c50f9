// Decimals as values: equal ones become one `Value`, at any scale and width.
#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>
#include <optional>
#include <utility>

#include "bloomline/decimal_column.h"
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

// The same as `Value::decimal`, for the everyday width.
Value decimal_of(__int128_t unscaled, int32_t scale, Arena& arena) {
  if (scale == 0 && unscaled == static_cast<int64_t>(unscaled)) {
    return Value::number(static_cast<int64_t>(unscaled));
  }
  const __uint128_t size = unscaled < 0 ? -static_cast<__uint128_t>(unscaled) : unscaled;
  const Magnitude magnitude{{static_cast<uint64_t>(size), static_cast<uint64_t>(size >> 64)}};
  return to_value({unscaled < 0, magnitude, -int64_t{scale}}, arena);
}

}  // namespace

void DecimalColumn::read(Rows rows, Values& values) const {
  if (unscaled_.width != sizeof(__int128_t)) {
    return values.fill(
        rows, [&](size_t row) { return Value::decimal(unscaled_[row], scale_, values.arena); });
  }
  values.fill(rows, [&, bytes = unscaled_.bytes, scale = scale_](size_t row) {
    __int128_t unscaled = 0;
    std::memcpy(&unscaled, bytes + row * sizeof unscaled, sizeof unscaled);
    return decimal_of(unscaled, scale, values.arena);
  });
}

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
