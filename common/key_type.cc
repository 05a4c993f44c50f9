#include "bloomline/key_type.h"

#include <algorithm>
#include <array>

#include "bloomline/errors.h"
#include "bloomline/message.h"
#include "bloomline/text.h"

namespace bloomline {
namespace {

constexpr std::string_view kChooseUuid =
    "key_type=\"uuid\" (in C++, KeyOptions::key_type; in the program, --keys uuid)";

bool can_meet(ColumnType held, ColumnType given) {
  if (held.is_undecided() || given.is_undecided()) return true;
  const Traits traits = held.traits | given.traits;
  const bool lengths_differ =
      held.hex_bytes != given.hex_bytes && held.hex_bytes != 0 && given.hex_bytes != 0;
  return held.family == given.family && (traits & opposites_of(traits)) == 0 && !lengths_differ;
}

// For two types that can meet.
ColumnType joined(ColumnType held, ColumnType given) {
  if (given.family == Family::kNone) return held;
  if (held.is_undecided()) return given;
  if (given.is_undecided()) return held;
  return {held.family, static_cast<Traits>(held.traits | given.traits),
          std::max(held.hex_bytes, given.hex_bytes)};
}

// Why two types cannot meet, and what to do about it.
std::string advice(ColumnType held, ColumnType given) {
  const auto are = [&](Family one, Family other) {
    return std::minmax(held.family, given.family) == std::minmax(one, other);
  };
  const Traits traits = held.traits | given.traits;
  const Traits clash = held.family == given.family ? traits & opposites_of(traits) : 0;
  if ((clash & trait::kLargeFloats) != 0) {
    return "floats from 2^53 (or 2^24 for 32-bit floats) up to 2^64 may be rounded integers, which "
           "would not match. Keep ids as integers throughout (in pandas, as Int64), or make both "
           "sides floats";
  }
  if ((clash & trait::kFractions) != 0) {
    return "a float is seldom exactly the decimal that it prints as. Round the floats to decimals "
           "of the same scale, as with cast(pa.decimal128(18, 2)) or ::DECIMAL(18, 2). (A filter "
           "of integers from release 0.1.0 may hold floats too; build it anew.)";
  }
  if ((clash & trait::kNonText) != 0) {
    return message("such values never match text. If they are UUIDs, build with ", kChooseUuid,
                   "; if the text is their hexadecimal digits, with key_type=\"hex\". Otherwise "
                   "cast the text to binary");
  }
  if ((clash & trait::kEndsInZero) != 0) {
    return "NumPy takes the zeros at the end of an 'S' value for padding, so the array may have "
           "lost some that belong to its keys. If all its values have one length, as digests do, "
           "pass keys.view(f'V{keys.itemsize}'). If the zeros are padding, pass "
           "keys.astype(object)";
  }
  if (are(Family::kBytes, Family::kUuids)) {
    return message("to take text and 16-byte values as UUIDs, build with ", kChooseUuid);
  }
  if (are(Family::kBytes, Family::kHex))
    return "build both sides with key_type=\"hex\", or neither";
  if (are(Family::kHex, Family::kHex)) return "all hex keys must have one length";
  if (are(Family::kTimestamps, Family::kZonedTimestamps)) {
    return "a time without a zone is no instant. Cast any dates to timestamps, and give those "
           "their zone, as with dt.tz_localize('UTC') in pandas, dt.replace_time_zone('UTC') in "
           "Polars or AT TIME ZONE 'UTC' in SQL";
  }
  return "the two never match, so convert one to the other";
}

std::string sides(const std::string& held, const std::string& given) {
  return message("the keys held are ", held, ", but the keys given are ", given);
}

std::string to_string(TextOptions text) {
  if (!text.any()) return "neither ignore_case nor trim";
  return !text.trim ? "ignore_case" : text.ignore_case ? "ignore_case and trim" : "trim";
}

std::string describe_numbers(Traits traits) {
  std::string names;
  const auto name = [&](bool applies, const char* word) {
    if (applies) names += message(names.empty() ? "" : " and ", word);
  };
  const auto has = [&](Traits trait) { return (traits & trait) != 0; };
  name(traits == 0, "only NaN");
  name(has(trait::kIntegers), has(trait::kFractions) ? "decimals" : "integers");
  name(has(trait::kFloats), has(trait::kLargeFloats) ? "large floats" : "floats");
  return message("numbers (", names, ")");
}

std::string describe_strings(Traits traits) {
  const auto has = [&](Traits trait) { return (traits & trait) != 0; };
  const char* name = has(trait::kNonText)     ? "bytes that are not text"
                     : has(trait::kTypedText) ? "text"
                                              : "bytes or text";
  const char* note = has(trait::kPadded)       ? " (from a NumPy 'S' array)"
                     : has(trait::kEndsInZero) ? " (some ending in a zero byte)"
                                               : "";
  return message(name, note);
}

std::string describe_columns(const KeyType& type) {
  if (type.columns().size() <= 1) return to_string(type.column(0));
  std::string names;
  for (const ColumnType column : type.columns()) {
    names += message(names.empty() ? "" : ", ", to_string(column));
  }
  return message(type.columns().size(), " columns [", names, "]");
}

}  // namespace

std::string_view to_string(KeyKind kind) {
  constexpr std::array kNames{"none",
                              "bytes",
                              "integers",
                              "floats",
                              "large floats",
                              "timestamps",
                              "zoned timestamps",
                              "durations",
                              "times of day",
                              "uuids",
                              "hex",
                              "compound"};
  return kNames.at(static_cast<size_t>(kind));
}

ColumnType ColumnType::of(KeyKind plain_kind) {
  switch (plain_kind) {
    case KeyKind::kNone:
      return {};
    case KeyKind::kBytes:
      return {Family::kBytes};
    case KeyKind::kIntegers:
      return {Family::kNumbers, trait::kIntegers};
    case KeyKind::kFloats:
      return {Family::kNumbers, trait::kFloats};
    case KeyKind::kLargeFloats:
      return {Family::kNumbers, trait::kFloats | trait::kLargeFloats};
    default:
      throw ArgumentError("the kind of plain keys is bytes, integers or floats");
  }
}

ColumnType combine(ColumnType held, ColumnType given) {
  if (can_meet(held, given)) return joined(held, given);
  throw KeyKindError(message(sides(to_string(held), to_string(given)), "; ", advice(held, given)));
}

std::string to_string(ColumnType type) {
  switch (type.family) {
    case Family::kNone:
      return "nulls";
    case Family::kBytes:
      return describe_strings(type.traits);
    case Family::kNumbers:
      return describe_numbers(type.traits);
    case Family::kTimestamps:
      return "dates or timestamps without a zone";
    case Family::kZonedTimestamps:
      return "timestamps with a zone";
    case Family::kDurations:
      return "durations";
    case Family::kTimesOfDay:
      return "times of day";
    case Family::kUuids:
      return "UUIDs";
    case Family::kHex:
      return type.hex_bytes == 0 ? "hex keys" : message("hex keys of ", type.hex_bytes, " bytes");
  }
  return "unknown";
}

Family key_type_named(std::string_view name) {
  if (name == "uuid") return Family::kUuids;
  if (name == "hex") return Family::kHex;
  if (name == "auto") return Family::kNone;
  throw ArgumentError(message(R"(a key_type is "uuid", "hex" or "auto", not ")", name, "\""));
}

KeyType::KeyType(const KeyOptions& options) {
  std::vector<ColumnType> columns;
  for (const Family family : options.key_type) {
    columns.push_back({family});
    if (family != Family::kNone && !columns.back().parses_text()) {
      throw ArgumentError("key_type chooses only UUIDs and hex; the values decide all other types");
    }
  }
  *this = KeyType(columns, {options.ignore_case, options.trim});
}

KeyType::KeyType(std::span<const ColumnType> columns, TextOptions text) : text_(text) {
  if (columns.size() > kMostColumns) {
    throw ArgumentError(
        message("a key has at most ", kMostColumns, " columns, but this has ", columns.size()));
  }
  if (columns.size() == 1) only_ = columns[0];
  if (columns.size() > 1) compound_.assign(columns.begin(), columns.end());
}

KeyKind KeyType::kind() const {
  if (!compound_.empty()) return KeyKind::kCompound;
  if (only_.family == Family::kNumbers) {
    if ((only_.traits & trait::kIntegers) != 0) return KeyKind::kIntegers;
    return (only_.traits & trait::kLargeFloats) != 0 ? KeyKind::kLargeFloats : KeyKind::kFloats;
  }
  using enum KeyKind;
  constexpr std::array kByFamily{kNone,      kBytes,      kFloats, kTimestamps, kZonedTimestamps,
                                 kDurations, kTimesOfDay, kUuids,  kHex};
  return kByFamily.at(static_cast<size_t>(only_.family));
}

KeyType KeyType::emptied() const {
  KeyOptions options{text_.ignore_case, text_.trim};
  if (std::ranges::any_of(columns(), &ColumnType::parses_text)) {
    for (const ColumnType column : columns()) {
      options.key_type.push_back(column.parses_text() ? column.family : Family::kNone);
    }
  }
  return KeyType(options);
}

bool KeyType::takes_as_is(KeyKind plain_kind) const {
  const ColumnType given = ColumnType::of(plain_kind);
  if (given.family == Family::kNone) return true;
  return compound_.empty() && can_meet(only_, given) && !changes_strings(given, text_);
}

KeyType combine(const KeyType& held, const KeyType& given) {
  if (held.text() != given.text()) {
    throw KeyKindError(message(
        sides("made with " + to_string(held.text()), "made with " + to_string(given.text())),
        "; give both sides the same options"));
  }
  const size_t count = held.columns().size();
  if (count <= 1 && given.columns().size() <= 1) {
    return KeyType(combine(held.column(0), given.column(0)), held.text());
  }
  if (given.is_undecided()) return held;
  if (held.is_undecided()) return given;

  const auto refuse = [&](const auto&... reason) {
    return KeyKindError(message(sides(describe_columns(held), describe_columns(given)), reason...));
  };
  if (given.columns().size() != count) {
    throw refuse(
        "; give the same columns in the same order, and any key_type once for each column");
  }
  std::vector<ColumnType> columns(count);
  for (size_t i = 0; i < count; ++i) {
    if (!can_meet(held.column(i), given.column(i))) {
      throw refuse(". Columns are matched by position, so check their order. In column ", i + 1,
                   ", ", advice(held.column(i), given.column(i)));
    }
    columns[i] = joined(held.column(i), given.column(i));
  }
  return {columns, held.text()};
}

KeyType combine(const KeyType& held, KeyKind plain_kind) {
  const ColumnType given = ColumnType::of(plain_kind);
  const bool is_parsed =
      given.family == Family::kBytes && held.columns().size() == 1 && held.column(0).parses_text();
  KeyType both = is_parsed ? held : combine(held, KeyType(given, held.text()));
  if (is_parsed || changes_strings(given, held.text())) {
    throw KeyKindError(message("the keys held are ", to_string(held),
                               ", so strings must be converted before they are hashed, and these "
                               "cannot be; pass the strings themselves, in host memory"));
  }
  return both;
}

std::string to_string(const KeyType& type) {
  const std::string columns = type.columns().empty() ? "of no type yet" : describe_columns(type);
  return type.text().any() ? message(columns, ", with ", to_string(type.text())) : columns;
}

}  // namespace bloomline
