#include "bloomline/records/block.h"

#include <bloomline/errors.h>
#include <bloomline/key_encoder.h>
#include <bloomline/sieve.h>
#include <fmt/format.h>

#include "records/delimiters.h"

namespace bloomline::records {

void Block::hash_exactly() {
  if (is_raw()) {
    encoded.resize(size());
    encoded_bytes.grow_to(size() * kEncodedWordBytes);
    for (size_t i = 0; i < size(); ++i) {
      encoded[i] =
          encode_word(Value::number(numbers[i]), encoded_bytes.data() + i * kEncodedWordBytes);
    }
    exact = encoded;
  }
  hash_encoded(exact, 0, hashes);
}

std::string Block::key_text(size_t i) const {
  if (is_raw()) return std::to_string(numbers[i]);
  std::string joined(columns[0][i]);
  for (const auto& column : std::span(columns).subspan(1)) (joined += '\t') += column[i];
  return joined;
}

KeyType Block::type_with(const KeyType& earlier) const {
  if (!type || size() == 0) return earlier;
  try {
    return combine(earlier, *type);
  } catch (const KeyKindError& error) {
    fail(records[0], error.what());
  }
}

void Block::fail(std::string_view record, std::string_view problem) const {
  const size_t offset = record.begin() - text.begin();
  const uint64_t line = first_line + count_line_ends(text.substr(0, offset));
  throw Error(fmt::format("{}, line {}: {}", file_name, line, problem));
}

}  // namespace bloomline::records
