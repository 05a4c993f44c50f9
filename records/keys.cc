#include "records/keys.h"

#include <bloomline/batch.h>
#include <bloomline/columns.h>
#include <bloomline/errors.h>
#include <bloomline/key_encoder.h>
#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>
#include <deque>

#include "bloomline/records/text.h"
#include "records/notation.h"

namespace bloomline::records {

// Buffers for typed and compound keys, which a block reuses.
struct KeyScratch {
  std::deque<ColumnBuffer> columns;
  std::deque<std::vector<int64_t>> integers;  // For each column, while it has only digits.
  KeyEncoder encoder;
  Arena encoded_bytes;
};

namespace {

// The number that an empty line is hashed as, among numbers. Only `dedupe --approximate` looks at
// it, and 0 would be confused with a common key.
constexpr uint64_t kBlank = spec::kFloatTag;

// Lines may be any bytes, but a table holds text, and "Zo\xeb" would silently miss "Zoë".
void check_encoding(const Block& block, const InputOptions& options) {
  if (simdjson::validate_utf8(block.text))
    return;  // Over long text it is far faster than `is_utf8`.
  for (const auto& column : block.columns) {
    for (size_t i = 0; i < column.size(); ++i) {
      if (is_utf8(column[i])) continue;
      block.fail(block.records[i],
                 fmt::format("{} is not UTF-8; name the file's encoding, as in {} WINDOWS-1252",
                             excerpt_of(column[i]), options.option("encoding")));
    }
  }
}

[[noreturn]] void refuse_number(std::string_view text, Notation notation, const Block& block,
                                size_t i) {
  block.fail(block.records[i],
             excerpt_of(text) +
                 (notation == Notation::kInteger
                      ? " is not a decimal integer from -2^63 to 2^64 - 1, as these keys are"
                      : " is not a number, as these keys are"));
}

[[gnu::always_inline]] inline Value number_in(std::string_view text, Notation notation,
                                              const Block& block, size_t i) {
  int64_t digits = 0;
  if (notation == Notation::kInteger && parse_digits(text, digits)) return Value::number(digits);
  const std::optional value =
      notation == Notation::kInteger ? parse_integer(text) : parse_float(text);
  if (!value) refuse_number(text, notation, block, i);
  return {value->form, value->traits, value->word};
}

constexpr auto kIsEmpty = [](std::string_view text) { return text.empty(); };
constexpr auto kIsMissing = [](std::string_view text) { return text.data() == nullptr; };
constexpr auto kIsEmptyText = [](std::string_view text) {
  return text.empty() && !kIsMissing(text);
};

// Leaves `validity` empty if no text is a null.
void mark_nulls(std::span<const std::string_view> texts, const auto& is_null,
                std::vector<uint8_t>& validity) {
  validity.clear();
  if (std::ranges::none_of(texts, is_null)) return;
  validity.resize((texts.size() + 7) / 8);
  for (size_t i = 0; i < texts.size(); ++i) validity[i / 8] |= (is_null(texts[i]) ? 0 : 1) << i % 8;
}

// One column of integers or floats.
void make_plain_numbers(Block& block, Notation notation) {
  block.kind = notation == Notation::kInteger ? KeyKind::kIntegers : KeyKind::kFloats;
  std::vector<std::string_view>& texts = block.columns[0];
  block.parsed.resize(texts.size());
  block.encoded.resize(texts.size());
  block.encoded_bytes.grow_to(texts.size() * kEncodedWordBytes);
  char* free = block.encoded_bytes.data();
  for (size_t i = 0; i < texts.size(); ++i) {
    const auto put = [&](const Value& value) {
      block.parsed[i] = value.word;
      block.encoded[i] = encode_word(value, free + i * kEncodedWordBytes);
    };
    if (int64_t digits = 0; notation == Notation::kInteger && parse_digits(texts[i], digits)) {
      put(Value::number(digits));
      continue;
    }
    const std::string_view text = texts[i] = trim(texts[i]);
    if (text.empty()) {
      block.parsed[i] = kBlank;
      block.encoded[i] = text;
      continue;
    }
    const Value value = number_in(text, notation, block, i);
    if ((value.traits & trait::kLargeFloats) != 0) block.kind = KeyKind::kLargeFloats;
    put(value);
  }
  block.numbers = block.parsed;
  block.exact = block.encoded;
}

void push_value(ColumnBuffer& values, std::string_view text, Notation notation, const Block& block,
                size_t i) {
  if (notation == Notation::kIntegerOrFloat) {
    notation = parse_integer(text) ? Notation::kInteger : Notation::kFloat;
  }
  if (notation == Notation::kInteger || notation == Notation::kFloat) {
    return values.push({Family::kNumbers}, number_in(text, notation, block, i));
  }
  try {
    if (notation == Notation::kDecimal) {
      return values.push({Family::kNumbers}, Value::parse_decimal(text, values.arena()));
    }
    const std::optional time = parse_time(text);
    if (!time)
      throw ArgumentError(
          excerpt_of(text) +
          " is not an ISO 8601 date or time, such as 2024-03-01 or 2024-03-01T12:30:05Z");
    values.push({time->family}, Value::time(time->nanoseconds, values.arena()));
  } catch (const MemoryError&) {
    throw;
  } catch (const Error& error) {
    block.fail(block.records[i], error.what());
  }
}

bool parse_all_digits(std::span<const std::string_view> texts, std::vector<int64_t>& integers) {
  integers.resize(texts.size());
  int64_t* next = integers.data();
  for (const std::string_view text : texts) {
    int64_t value = 0;
    if (!parse_digits(text, value)) return false;
    *next++ = value;
  }
  return true;
}

// Makes typed, compound and folded keys, by the library's own rules for keys.
class TypedKeys {
 public:
  TypedKeys(Block& block, const InputOptions& options)
      : block_(block), options_(options), validity_(block.columns.size()) {
    if (!block.scratch) block.scratch = std::make_shared<KeyScratch>();
    block.scratch->columns.resize(block.columns.size());
    block.scratch->integers.resize(block.columns.size());
    for (size_t column = 0; column < block.columns.size(); ++column)
      columns_.push_back(read(column));
  }

  void make(bool is_for_filter) try {
    const Batch batch(columns_.size() == 1 ? columns_[0] : Keys::compound(columns_),
                      options_.key_type, Batch::Use::kAdd);
    block_.type = batch.type();
    encode(batch);
    if (!is_for_filter) return;
    // A string's encoding is the very key that a filter hashes, so it need not be folded or parsed
    // a second time.
    if (columns_.size() == 1 && is_string(options_.notation(0)))
      return hash_keys(block_.exact, block_.seed, block_.hashes);
    BatchHasher(batch, block_.seed).hash(0, block_.hashes);
    for (size_t i = 0; i < block_.size(); ++i) {
      if (block_.exact[i].empty()) block_.hashes[i] = kBlank;
    }
  } catch (const MalformedKeyError& error) {
    block_.fail(block_.records[error.row()], error.what());
  }

 private:
  static bool is_string(Notation notation) {
    return notation == Notation::kText || notation == Notation::kHex || notation == Notation::kUuid;
  }

  [[nodiscard]] bool is_text_part(Notation notation) const {
    return notation == Notation::kText && block_.columns.size() > 1;
  }

  [[nodiscard]] bool keeps_empty_text(Notation notation) const {
    return is_text_part(notation) && block_.heading->kind == Heading::Kind::kJsonLines &&
           !options_.empty_is_null;
  }

  Keys read(size_t column) {
    const Notation notation = options_.notation(column);
    std::vector<std::string_view>& texts = block_.columns[column];
    std::vector<int64_t>& integers = block_.scratch->integers[column];
    if (notation == Notation::kInteger && parse_all_digits(texts, integers)) return integers;
    if (notation != Notation::kText || options_.key_type.text().trim)
      std::ranges::transform(texts, texts.begin(), trim);
    if (is_string(notation)) {
      // JSON tells ("a", "") from ("a", null), as Python does. A table cannot.
      if (keeps_empty_text(notation)) {
        mark_nulls(texts, kIsMissing, validity_[column]);
        block_.has_empty_text = block_.has_empty_text || std::ranges::any_of(texts, kIsEmptyText);
      } else {
        mark_nulls(texts, kIsEmpty, validity_[column]);
        if (is_text_part(notation) && !validity_[column].empty()) block_.has_empty_as_null = true;
      }
      const Keys keys = notation == Notation::kText ? Keys(texts) : Keys(texts).as_text();
      return validity_[column].empty() ? keys : keys.with_validity(validity_[column]);
    }
    ColumnBuffer& values = block_.scratch->columns[column];
    values.clear();
    for (size_t i = 0; i < texts.size(); ++i) {
      texts[i].empty() ? values.push_null() : push_value(values, texts[i], notation, block_, i);
    }
    return values.keys();
  }

  void encode(const Batch& batch) {
    KeyScratch& scratch = *block_.scratch;
    scratch.encoded_bytes.clear();
    block_.encoded.resize(batch.size());
    scratch.encoder.encode_all(batch, scratch.encoded_bytes, block_.encoded);
    block_.exact = block_.encoded;
  }

  Block& block_;
  const InputOptions& options_;
  std::vector<std::vector<uint8_t>> validity_;
  std::vector<Keys> columns_;
};

}  // namespace

void make_keys(Block& block, const InputOptions& options, std::optional<uint64_t> seed) {
  block.seed = seed.value_or(0);
  block.hashes.resize(block.size());
  block.flags.resize(block.size());
  if (options.raw)
    return seed ? hash_keys(block.numbers, *seed, block.hashes) : block.hash_exactly();

  block.blank_is_null = !options.columns.empty();
  block.has_empty_text = block.has_empty_as_null = false;
  if (block.heading->is_table() && !options.is_only_file) check_encoding(block, options);
  if (block.size() == 0) {
    block.exact = {};
  } else if (!options.has_plain_keys()) {
    TypedKeys(block, options).make(seed.has_value());
  } else if (options.notation(0) == Notation::kText) {
    block.exact = block.columns[0];
    if (seed) hash_keys(block.exact, *seed, block.hashes);
  } else {
    make_plain_numbers(block, options.notation(0));
    if (seed) hash_keys(block.numbers, *seed, block.hashes);
  }
  if (!seed) block.hash_exactly();
  mark_nulls(block.exact, kIsEmpty, block.validity);
}

}  // namespace bloomline::records
