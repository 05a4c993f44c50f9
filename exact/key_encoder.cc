#include "bloomline/key_encoder.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "exact/parts.h"

namespace bloomline {
namespace {

// Whether a column's NaNs have become nulls.
bool loses_nans(const KeyType& from, const KeyType& to, size_t column) {
  return from.column(column).is_only_nan() && (to.column(column).family != Family::kNumbers ||
                                               to.columns().size() != from.columns().size());
}

bool suits(const Value& part, ColumnType type) {
  if (part.form == Form::kNull) return true;
  if (type.family == Family::kUuids) return is_string(part.form) && part.bytes.size() == 16;
  if (type.family == Family::kHex) {
    return is_string(part.form) && type.hex_bytes > 0 && part.bytes.size() == type.hex_bytes;
  }
  if (type.family == Family::kBytes) return is_string(part.form);
  if (type.is_only_nan()) return part.is_nan();
  if (type.family == Family::kNumbers) return !is_string(part.form);
  return type.family != Family::kNone && (part.form == Form::kSigned || part.form == Form::kWide);
}

bool are_signed(const Values& part) { return part.form_bits == Values::bit_of(Form::kSigned); }
bool are_strings(const Values& part) { return part.form_bits % Values::bit_of(Form::kBytes) == 0; }

// Goes column by column, so that no branch depends on a row where a column has one form. A null key
// comes out empty.
void join_parts(std::span<const std::unique_ptr<Values>> parts, Arena& arena,
                std::span<std::string_view> keys) {
  const size_t count = keys.size();
  std::array<size_t, Values::kMost> sizes;
  const auto words = std::ranges::count_if(parts, [](auto& part) { return are_signed(*part); });
  std::fill_n(sizes.begin(), count, words * kEncodedWordBytes);
  for (const auto& pointer : parts) {
    const Values& part = *pointer;
    if (are_signed(part)) continue;
    if (are_strings(part)) {
      for (size_t i = 0; i < count; ++i) {
        const size_t size = part.bytes[i].size();
        sizes[i] += size < 0x80 ? 2 + size : exact::part_bytes(part[i]);
      }
    } else {
      for (size_t i = 0; i < count; ++i) sizes[i] += exact::part_bytes(part[i]);
    }
  }

  std::array<char*, Values::kMost> ends;
  char* next = arena.take(std::accumulate(sizes.begin(), sizes.begin() + count, size_t{0}));
  for (size_t i = 0; i < count; next += sizes[i++]) {
    ends[i] = next;
    const bool is_null = sizes[i] == parts.size();  // Only a null part takes just one byte.
    keys[i] = {next, is_null ? 0 : sizes[i]};
  }
  for (const auto& pointer : parts) {
    const Values& part = *pointer;
    if (are_signed(part)) {
      for (size_t i = 0; i < count; ++i) {
        ends[i] = exact::put_part({Form::kSigned, 0, part.words[i]}, ends[i]);
      }
    } else if (are_strings(part)) {
      for (size_t i = 0; i < count; ++i) {
        ends[i] = exact::put_part(Value::string(Form::kBytes, part.bytes[i]), ends[i]);
      }
    } else {
      for (size_t i = 0; i < count; ++i) ends[i] = exact::put_part(part[i], ends[i]);
    }
  }
}

bool is_one_string(const Batch& batch) {
  return batch.columns().size() == 1 && exact::is_one_string(batch.type());
}

}  // namespace

const Values& KeyEncoder::encode(const Batch& batch, Rows rows) {
  if (is_one_string(batch)) {
    keys_.arena.clear();
    const char* const unused = keys_.arena.take(0);
    batch.read(0, rows, keys_);
    is_borrowed_ = keys_.arena.take(0) == unused;
    return keys_;
  }

  is_borrowed_ = false;
  joined_bytes_.clear();
  join_parts(read_parts(batch, rows), joined_bytes_, std::span(keys_.bytes, rows.count));
  keys_.fill({0, rows.count}, [&](size_t i) {
    return keys_.bytes[i].empty() ? Value() : Value::string(Form::kBytes, keys_.bytes[i]);
  });
  return keys_;
}

void KeyEncoder::encode_all(const Batch& batch, Arena& arena, std::span<std::string_view> keys) {
  for (size_t first = 0; first < keys.size(); first += Values::kMost) {
    const Rows rows{first, std::min(Values::kMost, keys.size() - first)};
    if (!is_one_string(batch)) {
      join_parts(read_parts(batch, rows), arena, keys.subspan(first, rows.count));
      continue;
    }
    const Values& run = encode(batch, rows);
    for (size_t i = 0; i < run.size; ++i) {
      const std::string_view key = run.forms[i] == Form::kNull ? "" : run.bytes[i];
      keys[first + i] = is_borrowed_ ? key : arena.copy(key);
    }
  }
}

std::span<const std::unique_ptr<Values>> KeyEncoder::read_parts(const Batch& batch, Rows rows) {
  const size_t columns = batch.columns().size();
  while (parts_.size() < columns) parts_.push_back(std::make_unique<Values>());
  for (size_t column = 0; column < columns; ++column) batch.read(column, rows, *parts_[column]);
  return std::span(parts_).first(columns);
}

bool is_encoded_key(std::string_view key, const KeyType& type) {
  if (exact::is_one_string(type)) return suits(Value::string(Form::kBytes, key), type.column(0));
  bool is_null = true;
  for (const ColumnType column : type.columns()) {
    const std::optional<Value> part = exact::take_part(key);
    if (!part || !suits(*part, column)) return false;
    is_null = is_null && part->form == Form::kNull;
  }
  return key.empty() && !is_null;
}

bool needs_reencoding(const KeyType& from, const KeyType& to) {
  for (size_t column = 0; column < from.columns().size(); ++column) {
    if (loses_nans(from, to, column)) return true;
  }
  return false;
}

std::optional<std::string> reencode(std::string_view key, const KeyType& from, const KeyType& to) {
  if (exact::is_one_string(from)) return std::string(key);
  std::string changed;
  bool is_null = true;
  for (size_t column = 0; column < from.columns().size(); ++column) {
    const std::string_view before = key;
    const bool is_kept =
        exact::take_part(key).value().form != Form::kNull && !loses_nans(from, to, column);
    if (is_kept) {
      changed += before.substr(0, before.size() - key.size());
    } else {
      changed += static_cast<char>(Form::kNull);
    }
    is_null = is_null && !is_kept;
  }
  return is_null ? std::nullopt : std::optional(changed);
}

}  // namespace bloomline
