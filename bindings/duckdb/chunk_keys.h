// The key arguments of a call, as `Keys`.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "bindings/duckdb/vector.h"
#include "bloomline/keys.h"
#include "bloomline/options.h"

namespace bloomline::duckdb {

/// For every call to the library: DuckDB shares out the work among threads of its own.
inline constexpr Options kOneThread{.threads = 1};

/// Rows of a chunk, each with the filter or the group that it goes to.
template <class Owner>
using OwnedRows = std::vector<std::pair<Owner*, uint32_t>>;

/// A view of a chunk's arguments from `first_argument` on. Several arguments, and the fields of a
/// STRUCT, make a compound key.
class ChunkKeys {
 public:
  /// Throws `KeyKindError` for a type or a value that cannot be a key. Checking an ENUM's labels is
  /// slow, so this sets `has_checked_labels` once it has checked all, and skips the check if that
  /// is set. Start with false, and pass the same flag for every chunk of one call in a query.
  ChunkKeys(duckdb_data_chunk chunk, size_t first_argument, bool& has_checked_labels);

  [[nodiscard]] Keys all() const { return Keys::compound(columns_); }

  /// Calls `use(owner, keys, rows)` once for each owner, with its rows and their keys.
  template <class Owner, class Use>
  void for_each_owner(OwnedRows<Owner> owned, const Use& use) const {
    std::ranges::sort(owned);
    std::vector<uint32_t> rows;
    std::vector<Keys> picked;
    for (auto next = owned.begin(); next != owned.end(); rows.clear(), picked.clear()) {
      Owner* const owner = next->first;
      for (; next != owned.end() && next->first == owner; ++next) rows.push_back(next->second);
      const Keys indices(rows);
      for (const Keys& column : columns_) picked.push_back(Keys::dictionary(indices, column));
      use(*owner, Keys::compound(picked), std::span<const uint32_t>(rows));
    }
  }

 private:
  void add_columns(const Vector& vector);
  Keys values(const Vector& vector);
  template <Form kForm>
  Keys strings(const Vector& vector, Declaration declaration);
  Keys decimals(const Vector& vector);
  Keys unsigned_128(const Vector& vector);
  Keys intervals(const Vector& vector);
  Keys uuids(const Vector& vector);
  Keys enums(const Vector& vector);

  template <class ValueAt>
  Keys computed(const Vector& vector, Declaration declaration, const ValueAt& value_at);

  // Keeps an object alive at a fixed address, so that the keys can point to it.
  template <class T>
  T& keep(T object) {
    const auto kept = std::make_shared<T>(std::move(object));
    kept_.push_back(kept);
    return *kept;
  }

  bool checks_labels_;
  bool has_read_all_labels_ = true;
  std::vector<Keys> columns_;
  std::vector<std::shared_ptr<void>> kept_;
};

}  // namespace bloomline::duckdb
