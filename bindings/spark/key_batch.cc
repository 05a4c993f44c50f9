#include "bindings/spark/key_batch.h"

#include <algorithm>
#include <array>
#include <bit>
#include <chrono>

#include "bloomline/batch.h"
#include "bloomline/errors.h"

namespace bloomline::spark {
namespace {

using namespace std::chrono_literals;

Value decimal_of(std::string_view big_endian, int32_t scale, Arena& arena) {
  std::array<char, 16> unscaled{};  // Spark's decimals have at most 38 digits.
  if (big_endian.size() > unscaled.size()) throw ArgumentError("a decimal has over 38 digits");
  const bool is_negative = !big_endian.empty() && (big_endian[0] & 0x80) != 0;
  if (is_negative) unscaled.fill('\xff');
  std::ranges::reverse_copy(big_endian, unscaled.begin());
  return Value::decimal({unscaled.data(), unscaled.size()}, scale, arena);
}

}  // namespace

Layout parse_layout(std::span<const int32_t> numbers) {
  Layout layout;
  for (size_t i = 0; i + 1 < numbers.size(); i += 2) {
    layout.push_back({static_cast<Encoding>(numbers[i]), numbers[i + 1]});
  }
  if (layout.empty()) throw ArgumentError("a key needs at least one column");
  return layout;
}

void check_layout(const Layout& layout, const KeyType& held) {
  // The library judges types by a batch, so make one: a single key of zeros and empty strings.
  std::vector<int64_t> words;
  for (size_t i = 0; i < layout.size(); ++i) words.insert(words.end(), {0, ~int64_t{0}});
  const KeyBatch sample(layout, words, 1, 1, {});
  try {
    const Batch batch(sample.keys(), held, Batch::Use::kQuery);
  } catch (const MalformedKeyError&) {
    return;  // An empty string is no UUID, but its type was accepted before it was parsed.
  }
}

Keys EncodedColumn::keys() const {
  switch (layout_.encoding) {
    case Encoding::kNulls:
      return Keys::nulls(words_.size());
    case Encoding::kIntegers:
      return words_;
    case Encoding::kDates:
      return Keys::times(Family::kTimestamps, words_, std::chrono::days(1));
    case Encoding::kTimestamps:
      return Keys::times(Family::kTimestamps, words_, 1us);
    case Encoding::kZonedTimestamps:
      return Keys::times(Family::kZonedTimestamps, words_, 1us);
    case Encoding::kDurations:
      return Keys::times(Family::kDurations, words_, 1us);
    case Encoding::kTimesOfDay:
      return Keys::times(Family::kTimesOfDay, words_, 1ns);
    default:
      return {static_cast<const Column&>(*this), words_.size()};
  }
}

Declaration EncodedColumn::declaration() const {
  switch (layout_.encoding) {
    case Encoding::kDecimals:
      return kDeclaredDecimals;
    case Encoding::kText:
      return kDeclaredText;
    case Encoding::kBinary:
      return kDeclaredBinary;
    default:
      return kDeclaredFloats;
  }
}

void EncodedColumn::read(Rows rows, Values& values) const {
  switch (layout_.encoding) {
    case Encoding::kFloats:
      return values.fill(rows, [&](size_t row) {
        return Value::number(std::bit_cast<float>(static_cast<int32_t>(words_[row])));
      });
    case Encoding::kDoubles:
      return values.fill(
          rows, [&](size_t row) { return Value::number(std::bit_cast<double>(words_[row])); });
    case Encoding::kDecimals:
      return values.fill(
          rows, [&](size_t row) { return decimal_of(bytes_of(row), layout_.scale, values.arena); });
    default:
      const Form form = layout_.encoding == Encoding::kText ? Form::kText : Form::kBinary;
      return values.fill(rows, [&](size_t row) { return Value::string(form, bytes_of(row)); });
  }
}

std::string_view EncodedColumn::bytes_of(size_t row) const {
  const auto word = static_cast<uint64_t>(words_[row]);
  return bytes_.substr(word >> 32, static_cast<uint32_t>(word));
}

KeyBatch::KeyBatch(const Layout& layout, std::span<const int64_t> words, size_t capacity,
                   size_t size, std::string_view bytes) {
  if (size > capacity || words.size() != word_count(layout, capacity)) {
    throw ArgumentError("a batch of keys has the wrong size");
  }
  const size_t words_per_column = words.size() / layout.size();
  columns_.reserve(layout.size());  // The keys point to the columns, so those must not move.
  keys_.reserve(layout.size());
  for (size_t i = 0; i < layout.size(); ++i) {
    const std::span column = words.subspan(i * words_per_column, words_per_column);
    const std::span bitmap = column.subspan(capacity);
    const Keys keys = columns_.emplace_back(layout[i], column.first(size), bytes).keys();
    const bool has_nulls = std::ranges::any_of(bitmap, [](int64_t bits) { return ~bits != 0; });
    const std::span validity(reinterpret_cast<const uint8_t*>(bitmap.data()), bitmap.size_bytes());
    keys_.push_back(has_nulls ? keys.with_validity(validity) : keys);
  }
}

}  // namespace bloomline::spark
