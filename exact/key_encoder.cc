#include "bloomline/key_encoder.h"

#include <algorithm>
#include <array>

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

// Goes column by column, so that no branch depends on a row where a column has one form.
void join_parts(std::span<const std::unique_ptr<Values>> parts, Values& keys) {
  const size_t count = parts[0]->size;
  std::array<size_t, Values::kMost> sizes;
  std::fill_n(sizes.begin(), count, 0);
  for (const auto& pointer : parts) {
    const Values& part = *pointer;
    for (size_t i = 0; i < count; ++i) sizes[i] += exact::part_bytes(part[i]);
  }

  std::array<char*, Values::kMost> ends;
  keys.fill({0, count}, [&](size_t i) {
    ends[i] = keys.arena.take(sizes[i]);
    const bool is_null = sizes[i] == parts.size();  // Only a null part takes just one byte.
    return is_null ? Value() : Value::string(Form::kBytes, {ends[i], sizes[i]});
  });
  for (const auto& pointer : parts) {
    const Values& part = *pointer;
    for (size_t i = 0; i < count; ++i) ends[i] = exact::put_part(part[i], ends[i]);
  }
}

}  // namespace

const Values& KeyEncoder::encode(const Batch& batch, Rows rows) {
  const size_t columns = batch.columns().size();
  if (columns == 1 && exact::is_one_string(batch.type())) {
    keys_.arena.clear();
    const char* const unused = keys_.arena.take(0);
    batch.read(0, rows, keys_);
    is_borrowed_ = keys_.arena.take(0) == unused;
    return keys_;
  }

  while (parts_.size() < columns) parts_.push_back(std::make_unique<Values>());
  const std::span parts = std::span(parts_).first(columns);
  for (size_t column = 0; column < columns; ++column) batch.read(column, rows, *parts[column]);
  is_borrowed_ = false;
  join_parts(parts, keys_);
  return keys_;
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
