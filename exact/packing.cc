#include "exact/packing.h"

#include <algorithm>
#include <array>
#include <functional>
#include <mutex>

#include "exact/tuning.h"

namespace bloomline::exact {
namespace {

// The range of each field in one column of the keys.
struct Survey {
  bool is_unscaled = false;
  std::array<Bounds, kFieldCount> bounds = {};

  [[nodiscard]] bool has_only_integers() const {
    const Bounds& forms = bounds[kFormField];
    return !is_unscaled && forms.width() == 0 && forms.least == usual_value_of(kFormField);
  }
};

void survey_rows(const Input& keys, Range rows, std::span<Survey> surveys) {
  const Probes& simd = probes();
  FieldReader reader;
  Selection(keys).for_each_run(rows, [&](const Run& run) {
    for (size_t column = 0; column < surveys.size(); ++column) {
      const FieldReader::Fields fields = reader.read(run, column, surveys[column].is_unscaled);
      for (const Field field : {kWordField, kFormField, kHighField}) {
        const auto usual = static_cast<int64_t>(usual_value_of(field));
        surveys[column].bounds[field].cover(fields[field] != nullptr
                                                ? simd.bounds({fields[field], run.rows.count})
                                                : Bounds{usual, usual});
      }
    }
    return true;
  });
}

void survey_blocks(const Input& keys, const Blocks& blocks, std::vector<Survey>& surveys,
                   Crew& crew) {
  const std::vector<Survey> before = surveys;
  std::mutex mutex;
  const unsigned threads = crew.threads_for(0.4 * keys.size() * surveys.size());
  crew.run(blocks.size(), threads, [&](size_t block, unsigned /*worker*/) {
    std::vector<Survey> own = before;
    survey_rows(keys, blocks[block], own);
    const std::lock_guard lock(mutex);
    for (size_t column = 0; column < own.size(); ++column) {
      for (size_t field = 0; field < kFieldCount; ++field) {
        surveys[column].bounds[field].cover(own[column].bounds[field]);
      }
    }
  });
}

// Puts each digit, widest first, in the first integer that has room for it. An integer of several
// digits never reaches 2^64 - 1, which stands for rows that are out of range.
Packing arrange(std::vector<Digit> digits) {
  std::ranges::stable_sort(digits, std::greater(), &Digit::greatest);
  Packing packing;
  std::vector<__uint128_t> value_counts;
  for (Digit digit : digits) {
    const __uint128_t base = __uint128_t{digit.greatest} + 1;
    const auto has_room = [&](__uint128_t count) { return count <= UINT64_MAX / base; };
    const size_t integer = std::ranges::find_if(value_counts, has_room) - value_counts.begin();
    if (integer == packing.size()) {
      packing.emplace_back();
      value_counts.push_back(1);
    }
    digit.weight = static_cast<uint64_t>(value_counts[integer]);
    value_counts[integer] *= base;
    packing[integer].push_back(digit);
  }
  for (std::vector<Digit>& integer : packing) std::ranges::sort(integer, {}, &Digit::column);
  return packing;
}

std::optional<Packing> packing_for(std::span<const Survey> surveys) {
  std::vector<Digit> digits;
  for (size_t column = 0; column < surveys.size(); ++column) {
    const auto& [is_unscaled, bounds] = surveys[column];
    if (bounds[kFormField].greatest >= static_cast<int64_t>(Form::kWide)) return std::nullopt;
    for (const Field field : {kWordField, kFormField, kHighField}) {
      if (field == kHighField && !is_unscaled) continue;
      digits.push_back({column, field, is_unscaled, static_cast<uint64_t>(bounds[field].least),
                        bounds[field].width()});
    }
  }
  Packing packing = arrange(std::move(digits));

  // Decimals always gain. Other columns gain if they become fewer, or if they become two integers
  // where floats or nulls would have made strings of them.
  constexpr size_t kMostIntegers = 255;  // As for any compound key.
  const bool gains =
      std::ranges::any_of(surveys, &Survey::is_unscaled) || packing.size() < surveys.size() ||
      (packing.size() == 2 && !std::ranges::all_of(surveys, &Survey::has_only_integers));
  if (!gains || packing.size() > kMostIntegers) return std::nullopt;
  return packing;
}

}  // namespace

std::optional<Packing> plan_packing(const Input& keys, const Input& queries, Crew& crew) {
  const size_t block_rows = tuning().block_rows;
  if (keys.size() + queries.size() < block_rows || !has_only_numbers(keys.type())) return {};
  std::vector<Survey> surveys(keys.type().columns().size());
  for (size_t column = 0; column < surveys.size(); ++column) {
    surveys[column].is_unscaled = has_one_decimal_scale({&keys, &queries}, column);
  }
  if (surveys.size() == 1 && !surveys[0].is_unscaled) return {};

  // If packing cannot gain, the first block usually shows it, and the rest need not be read.
  const size_t head = std::min(keys.size(), block_rows);
  survey_rows(keys, {0, head}, surveys);
  if (!packing_for(surveys)) return {};
  survey_blocks(keys, Blocks({head, keys.size()}), surveys, crew);
  if (surveys[0].bounds[kWordField].is_empty()) return {};
  return packing_for(surveys);
}

Packed::Packed(const Input& input, const Packing& packing, Crew& crew) {
  for (const Input::Chunk& chunk : input.chunks()) chunks_.push_back(pack(*chunk.batch, packing));
  input_.emplace(chunks_, KeyType(), Batch::Use::kAdd, crew);
}

Keys Packed::pack(const Batch& batch, const Packing& packing) {
  const Keys& keys = batch.keys();
  std::span<const uint8_t> validity;
  if (keys.valid_count() < keys.size()) {
    const Bitmap& bitmap = validities_.emplace_back(keys.size());
    for (size_t row = 0; row < keys.size(); row += 64) {
      bitmap.words()[row / 64] = keys.valid_bits(row, std::min<size_t>(64, keys.size() - row));
    }
    validity = bitmap.bytes();
  }
  std::vector<Keys>& columns = columns_.emplace_back();
  for (const std::vector<Digit>& digits : packing) {
    const Keys column(integers_.emplace_back(batch, digits), keys.size());
    columns.push_back(validity.empty() ? column : column.with_validity(validity));
  }
  return Keys::compound(columns);
}

void Packed::Integers::read(Rows rows, Values& values) const {
  values.fill({0, rows.count}, [](size_t /*row*/) { return Value::number(int64_t{0}); });
  if (rows.count == 0) return;
  const Probes& simd = probes();
  FieldReader reader;
  FieldReader::Fields fields{};
  std::array<uint64_t, Values::kMost> usual;
  for (size_t i = 0; i < digits_.size(); ++i) {
    const Digit& digit = digits_[i];
    if (i == 0 || digit.column != digits_[i - 1].column) {
      fields = reader.read({&batch_, rows, 0}, digit.column, digit.is_unscaled);
    }
    const uint64_t* field = fields[digit.field];
    if (field == nullptr) {
      if (usual_value_of(digit.field) == digit.least) continue;  // The digit is 0.
      usual.fill(usual_value_of(digit.field));
      field = usual.data();
    }
    simd.add_digits(field, digit.least, digit.greatest, digit.weight, {values.words, rows.count});
  }
}

}  // namespace bloomline::exact
