#include "bloomline/uuid_columns.h"

#include <utility>
#include <vector>

#include "bloomline/columns.h"
#include "bloomline/errors.h"
#include "bloomline/set_file.h"
#include "bloomline/text.h"
#include "exact/parts.h"

namespace bloomline {
namespace {

KeyOptions options_of(const KeyType& type) {
  KeyOptions options{type.text().ignore_case, type.text().trim};
  const KeyType chosen = type.emptied();
  for (const ColumnType column : chosen.columns()) options.key_type.push_back(column.family);
  return options;
}

// Appends the parts of an encoded key to the columns.
void decode(std::string_view key, const KeyType& type, std::span<ColumnBuffer> columns) {
  for (size_t i = 0; i < columns.size(); ++i) {
    Value part = exact::is_one_string(type) ? Value::string(Form::kBytes, key)
                                            : exact::take_part(key).value();
    // If 16 raw bytes happen to be UTF-8, the text options may have changed them. So such a key
    // counts as text, and is refused unless it spells a UUID.
    if (is_string(part.form) && type.text().any() && is_utf8(part.bytes)) part.form = Form::kText;
    if (is_string(part.form) && type.column(i).parses_text()) part.form = Form::kBinary;
    part.form == Form::kNull ? columns[i].push_null() : columns[i].push(type.column(i), part);
  }
}

void add_keys_of(const Set& from, Set& to, const Options& options) {
  const std::vector saved = from.to_bytes();
  SetReader reader{format::Reader(saved)};
  std::vector<ColumnBuffer> buffers(from.key_type().columns().size());
  for (std::span keys = reader.next(); !keys.empty(); keys = reader.next()) {
    for (ColumnBuffer& buffer : buffers) buffer.clear();
    for (const std::string_view key : keys) decode(key, from.key_type(), buffers);
    std::vector<Keys> columns;
    columns.reserve(buffers.size());
    for (ColumnBuffer& buffer : buffers) columns.push_back(buffer.keys());
    try {
      to.add(Keys::compound(columns), options);
    } catch (const MalformedKeyError& error) {
      throw ArgumentError(error.what());  // Its row would mean nothing to the caller.
    }
  }
}

}  // namespace

KeyOptions with_uuid_columns(KeyOptions key_options, const Chunks& keys) {
  std::vector<Family>& chosen = key_options.key_type;
  for (const Keys& chunk : keys.each()) {
    const std::span columns = chunk.columns();
    for (size_t i = 0; i < columns.size(); ++i) {
      if (columns[i].declaration().family != Family::kUuids || !columns[i].any_valid()) continue;
      if (chosen.empty()) chosen.resize(columns.size(), Family::kNone);
      if (i < chosen.size() && chosen[i] == Family::kNone) chosen[i] = Family::kUuids;
    }
  }
  return key_options;
}

bool adopt_uuid_columns(Set& set, const Chunks& keys, const Options& options) {
  const KeyOptions before = options_of(set.key_type());
  const KeyOptions after = with_uuid_columns(before, keys);
  if (after.key_type == before.key_type) return false;
  Set rebuilt(after);
  add_keys_of(set, rebuilt, options);
  set = std::move(rebuilt);
  return true;
}

}  // namespace bloomline
