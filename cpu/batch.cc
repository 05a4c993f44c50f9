#include "bloomline/batch.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <optional>

#include "bloomline/errors.h"
#include "bloomline/parallel.h"
#include "bloomline/text.h"
#include "cpu/hex_keys.h"
#include "cpu/kernels.h"
#include "cpu/text_keys.h"

namespace bloomline {
namespace {

// Reading one value takes about as long as reading this many bytes of memory.
constexpr size_t kValueCost = 64;

// Calls `visit(first, values)` for runs of a range of a column's rows, until that returns false.
template <class Visit>
void read_runs(const Keys& column, Range rows, const Visit& visit) {
  Values values;
  for (size_t first = rows.begin; first < rows.end; first += Values::kMost) {
    column.read({first, std::min(Values::kMost, rows.end - first)}, values);
    if (!visit(first, values)) return;
  }
}

// The traits that these rows may have. If they are strings that lie end to end, one scan of all
// their bytes usually rules out both traits of binary values, more quickly than reading each.
Traits possible_traits(const Keys& column, Range rows) {
  return std::visit(
      [&]<class Data>(const Data& data) {
        if constexpr (Strings<Data> && !std::is_pointer_v<Data>) {
          return cpu::possible_traits({data[rows.begin].begin(), data[rows.end - 1].end()});
        }
        return column.declaration().possible;
      },
      column.data());
}

// Those of the `wanted` traits that a run of values has.
Traits traits_of(const Values& values, Traits wanted) {
  const auto any_binary = [&](Traits trait, const auto& has_trait) {
    if ((wanted & trait) == 0 || !values.has(Form::kBinary)) return Traits{0};
    for (size_t i = 0; i < values.size; ++i) {
      if (values.forms[i] == Form::kBinary && has_trait(values.bytes[i])) return trait;
    }
    return Traits{0};
  };
  return (values.traits & wanted) |
         any_binary(trait::kNonText, [](std::string_view bytes) { return !is_utf8(bytes); }) |
         any_binary(trait::kEndsInZero,
                    [](std::string_view bytes) { return bytes.ends_with('\0'); });
}

// Those of the `wanted` traits that a column's values have. Reads no further than it must.
Traits find_traits(const Keys& column, Traits wanted, unsigned thread_limit) {
  if (wanted == 0) return 0;
  if ((wanted & trait::kLargeFloats) != 0 && cpu::are_floats(column)) {
    const uint64_t large = sum_pass(column.size(), sizeof(double), thread_limit, [&](Range rows) {
      return static_cast<uint64_t>(cpu::kernels().has_large_float(column, rows));
    });
    if (large > 0) return trait::kFloats | trait::kLargeFloats;
    wanted &= ~trait::kLargeFloats;
  }

  std::atomic<Traits> found = 0;
  const auto search = [&](Range rows) {
    Values values;
    for (size_t first = rows.begin; first < rows.end && found != wanted; first += Values::kMost) {
      const Range run{first, std::min(first + Values::kMost, rows.end)};
      const Traits sought = wanted & ~found & possible_traits(column, run);
      if (sought == 0) continue;
      column.read({first, run.size()}, values);
      if (const Traits seen = traits_of(values, sought); seen != 0) found |= seen;
    }
    return 0;
  };
  // The first few values usually tell, and then no thread need start.
  const size_t head = std::min<size_t>(column.size(), 8);
  search({0, head});
  if (found == wanted) return found;
  sum_pass(column.size() - head, kValueCost, thread_limit, [&](Range rows) {
    return search({head + rows.begin, head + rows.end});
  });
  return found;
}

size_t first_valid_row(const Keys& column) {
  for (size_t first = 0;; first += 64) {
    const uint64_t valid = column.valid_bits(first, std::min<size_t>(64, column.size() - first));
    if (valid != 0) return first + std::countr_zero(valid);
  }
}

// Checks that every string of a column, which has some, is a UUID or a hex key. Returns their type.
ColumnType check_parses(const Keys& column, ColumnType type, TextOptions text,
                        unsigned thread_limit) {
  Values one;
  if (type.family == Family::kHex && type.hex_bytes == 0) {
    column.read({first_valid_row(column), 1}, one);
    type.hex_bytes = hex_bytes_of(one[0], text);
  }
  const auto first_fault = [&](Range rows) {
    std::optional<size_t> row;
    read_runs(column, rows, [&](size_t first, Values& values) {
      if (const std::optional fault = cpu::parse_keys(values, type, text)) row = first + *fault;
      return !row;
    });
    return row;
  };
  const uint64_t faults = sum_pass(column.size(), kValueCost, thread_limit,
                                   [&](Range rows) { return first_fault(rows) ? 1 : 0; });
  if (faults == 0) return type;
  const size_t row = first_fault({0, column.size()}).value();
  column.read({row, 1}, one);
  throw_malformed(one[0], row, type, text);
}

// The type of a column: its declared type, plus the traits found in its values. An add looks for
// every trait that `held` lacks. A query looks only for those that would clash with `held`.
ColumnType type_of(const Keys& column, ColumnType held, Batch::Use use, unsigned thread_limit) {
  if (!column.any_valid()) return {};
  const auto [family, certain, possible] = column.declaration();
  if (family == Family::kBytes && held.parses_text()) return {held.family};

  const Traits known = certain | (held.family == family ? held.traits : 0);
  const Traits relevant = use == Batch::Use::kAdd ? ~known : opposites_of(known);
  // Whether floats are all NaN always matters.
  const Traits wanted = possible & (relevant | trait::kFloats);
  return {family, static_cast<Traits>(certain | find_traits(column, wanted, thread_limit))};
}

KeyType type_with_hashes(const Keys& keys, const KeyType& held) {
  const auto* hashes = std::get_if<Hashes>(&keys.data());
  if (hashes != nullptr && hashes->type != nullptr) return combine(held, *hashes->type);
  const KeyKind kind =
      hashes != nullptr ? hashes->kind : std::get<const KeySource*>(keys.data())->kind();
  if (!is_plain(kind)) {
    throw ArgumentError(
        "hashes and key sources must state the kind of their keys: bytes, integers or floats");
  }
  return combine(held, kind);
}

}  // namespace

Batch::Batch(const Keys& keys, const KeyType& held, Use use, unsigned thread_limit)
    : keys_(keys), type_(held) {
  if (!keys.any_valid()) return;
  if (keys.lacks_values()) {
    type_ = type_with_hashes(keys, held);
    return;
  }

  const size_t count = keys.columns().size();
  const bool columns_match = held.columns().size() == count;
  ColumnType only;  // So that one column takes no allocation.
  std::vector<ColumnType> several(count > 1 ? count : 0);
  const std::span given = count > 1 ? std::span(several) : std::span(&only, 1);
  for (size_t i = 0; i < count; ++i) {
    const ColumnType counterpart = columns_match ? held.column(i) : ColumnType{};
    given[i] = type_of(keys.columns()[i], counterpart, use, thread_limit);
  }
  if (!columns_match && !held.is_undecided() &&
      std::ranges::all_of(given, &ColumnType::is_undecided)) {
    keys_ = Keys::nulls(keys.size());
    return;
  }
  type_ = combine(held, KeyType(given, held.text()));

  bool learnt_length = false;
  for (size_t i = 0; i < count; ++i) {
    if (given[i].is_only_nan() && type_.column(i).family != Family::kNumbers) replace_by_nulls(i);
    if (!given[i].parses_text()) continue;
    given[i] = check_parses(keys.columns()[i], type_.column(i), held.text(), thread_limit);
    learnt_length = learnt_length || given[i] != type_.column(i);
  }
  if (learnt_length) type_ = combine(held, KeyType(given, held.text()));
}

void Batch::replace_by_nulls(size_t column) {
  if (replaced_columns_.empty()) replaced_columns_.assign(columns().begin(), columns().end());
  replaced_columns_[column] = Keys::nulls(size());
  keys_ = Keys::compound(replaced_columns_);
}

bool Batch::converts(size_t column) const {
  return changes_strings(type_.column(column), type_.text());
}

void Batch::read(size_t column, Rows rows, Values& values) const {
  columns()[column].read(rows, values);
  convert(column, values);
}

void Batch::convert(size_t column, Values& values) const {
  if (!converts(column) || !values.has_strings()) return;
  if (type_.column(column).parses_text()) {
    cpu::parse_keys(values, type_.column(column), type_.text());
  } else {
    cpu::apply_options(values, type_.text());
  }
}

}  // namespace bloomline
