#include "bloomline/hashing.h"

#include <algorithm>
#include <array>
#include <bit>
#include <variant>

#include "bloomline/batch.h"
#include "bloomline/errors.h"
#include "bloomline/message.h"
#include "cpu/kernels.h"

namespace bloomline {
namespace {

// Whether the kernels can hash a column straight from its arrays.
bool is_hashed_in_place(const Batch& batch, size_t number) {
  const Keys& column = batch.columns()[number];
  return cpu::is_hashable(column) && (column.lacks_values() || !batch.converts(number));
}

// Fills `hashes` and returns true, if the column is a `Column` that has a shortcut for that.
bool hashes_itself(const Batch& batch, size_t number, size_t first, uint64_t seed,
                   std::span<uint64_t> hashes) {
  const auto* column = std::get_if<const Column*>(&batch.columns()[number].data());
  return column != nullptr && !batch.converts(number) &&
         (*column)->hash_in_place(first, seed, hashes);
}

// Calls `hash_run(first, run)` for each run of at most `Values::kMost` of the hashes.
template <class HashRun>
void in_runs(size_t first, std::span<uint64_t> hashes, const HashRun& hash_run) {
  for (size_t done = 0; done < hashes.size(); done += Values::kMost) {
    hash_run(first + done, hashes.subspan(done, std::min(Values::kMost, hashes.size() - done)));
  }
}

void look_up(const Keys& indices, size_t first, std::span<const uint64_t> table,
             std::span<uint64_t> hashes) {
  std::visit(
      [&]<class Data>(const Data& data) {
        if constexpr (std::integral<Pointee<Data>>) {
          // The index of a null may be anything.
          for (size_t i = 0; i < hashes.size(); ++i) {
            hashes[i] = table[std::min(spec::canonical(data[first + i]), table.size() - 1)];
          }
        }
      },
      indices.data());
}

void give_nulls_their_hash(const Keys& column, size_t first, uint64_t seed,
                           std::span<uint64_t> hashes) {
  for (size_t done = 0; done < hashes.size(); done += 64) {
    const size_t count = std::min<size_t>(64, hashes.size() - done);
    uint64_t nulls = ~column.valid_bits(first + done, count) << (64 - count) >> (64 - count);
    for (; nulls != 0; nulls &= nulls - 1) {
      hashes[done + std::countr_zero(nulls)] = spec::null_hash(seed);
    }
  }
}

}  // namespace

BatchHasher::BatchHasher(const Batch& batch, uint64_t seed)
    : batch_(batch), seed_(seed), keys_(batch.keys()) {
  const auto* hashes = std::get_if<Hashes>(&keys_.data());
  if (hashes != nullptr && hashes->seed != seed) {
    throw ArgumentError(
        message("the keys were hashed with seed ", hashes->seed, ", but the filter's is ", seed));
  }
  if (batch.columns().size() == 1 && is_hashed_in_place(batch, 0)) return;

  for (size_t column = 0; column < batch.columns().size(); ++column) hash_dictionary_once(column);
  keys_ = Keys(static_cast<const KeySource&>(*this), batch.size());
  if (!batch.keys().has_validity()) return;
  validity_.reserve(divide_up(batch.size(), 64));
  for (size_t first = 0; first < batch.size(); first += 64) {
    validity_.push_back(batch.keys().valid_bits(first, std::min<size_t>(64, batch.size() - first)));
  }
  keys_ = keys_.with_validity({reinterpret_cast<uint8_t*>(validity_.data()), 8 * validity_.size()});
}

void BatchHasher::hash_dictionary_once(size_t column) {
  const auto* dictionary = std::get_if<Dictionary>(&batch_.columns()[column].data());
  // Of a dictionary with more values than the batch has rows, most would be hashed in vain.
  if (dictionary == nullptr || dictionary->values->size() > batch_.size()) return;
  dictionary_hashes_.resize(batch_.columns().size());
  dictionary_hashes_[column].resize(dictionary->values->size());
  Values values;
  in_runs(0, dictionary_hashes_[column], [&](size_t first, std::span<uint64_t> run) {
    dictionary->values->read({first, run.size()}, values);
    batch_.convert(column, values);
    hash_values(values, seed_, run);
  });
}

void BatchHasher::hash(size_t first, std::span<uint64_t> hashes) const {
  cpu::kernels().hash(keys_, first, seed_, hashes);
}

void BatchHasher::hash(size_t first, uint64_t /*seed*/, std::span<uint64_t> hashes) const {
  const size_t count = batch_.columns().size();
  in_runs(first, hashes, [&](size_t row, std::span<uint64_t> run) {
    hash_column(0, row, run);
    alignas(64) std::array<uint64_t, Values::kMost> part;
    for (size_t column = 1; column < count; ++column) {
      hash_column(column, row, std::span(part).first(run.size()));
      chain_hashes(run, part.data());
    }
  });
}

void BatchHasher::hash_column(size_t column, size_t first, std::span<uint64_t> hashes) const {
  const Keys& keys = batch_.columns()[column];
  if (is_hashed_in_place(batch_, column)) {
    cpu::kernels().hash(keys, first, seed_, hashes);
  } else if (!dictionary_hashes_.empty() && !dictionary_hashes_[column].empty()) {
    look_up(*std::get<Dictionary>(keys.data()).indices, first, dictionary_hashes_[column], hashes);
  } else if (!hashes_itself(batch_, column, first, seed_, hashes)) {
    Values values;
    batch_.read(column, {first, hashes.size()}, values);
    hash_values(values, seed_, hashes);
  }
  if (keys.has_validity() && batch_.columns().size() > 1) {
    give_nulls_their_hash(keys, first, seed_, hashes);
  }
}

void hash_values(const Values& values, uint64_t seed, std::span<uint64_t> hashes) {
  const Keys keys = values.has_strings() ? Keys(std::span(values.bytes, values.size))
                                         : Keys(std::span(values.words, values.size));
  cpu::kernels().hash(keys, 0, seed, hashes.first(values.size));
}

void chain_hashes(std::span<uint64_t> hashes, const uint64_t* part_hashes) {
  cpu::kernels().chain(hashes, part_hashes);
}

KeyKind kind_of(const Keys& keys) { return Batch(keys, {}, Batch::Use::kAdd).type().kind(); }

void hash_keys(const Keys& keys, uint64_t seed, std::span<uint64_t> hashes, size_t first) {
  if (first > keys.size() || hashes.size() > keys.size() - first) {
    throw ArgumentError(message("cannot hash ", hashes.size(), " keys from number ", first,
                                " on, in a batch of ", keys.size()));
  }
  const Batch batch(keys, {}, Batch::Use::kQuery);
  BatchHasher(batch, seed).hash(first, hashes);
}

}  // namespace bloomline
