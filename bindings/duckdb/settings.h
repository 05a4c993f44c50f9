// The first argument of bloomline_build_with: a STRUCT such as {fpr: 0.001, ignore_case: true}.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "bindings/duckdb/vector.h"
#include "bloomline/key_type.h"
#include "bloomline/sizing.h"

namespace bloomline::duckdb {

/// What the maker of a filter chooses. The defaults are those of bloomline_build.
struct Settings {
  double fpr = kDefaultFpr;
  std::optional<uint64_t> capacity;
  uint64_t seed = 0;
  TextOptions text;
  std::vector<Family> key_type;

  [[nodiscard]] KeyOptions key_options() const { return {text.ignore_case, text.trim, key_type}; }
  friend bool operator==(const Settings&, const Settings&) = default;
};

/// The settings of each row of a chunk. An option that is missing or null has its default.
class SettingsColumn {
 public:
  /// The defaults for every row.
  SettingsColumn() = default;
  /// Throws `ArgumentError` unless the vector is a STRUCT whose fields have the names of options.
  explicit SettingsColumn(const Vector& vector);

  /// Whether every row surely has the settings of the first.
  [[nodiscard]] bool is_constant() const;

  /// Throws `ArgumentError` for a value that its option cannot take.
  [[nodiscard]] Settings at(size_t row) const;

 private:
  using Setter = void (*)(Settings&, const Vector& field, size_t row);

  std::vector<std::pair<Setter, Vector>> fields_;
};

}  // namespace bloomline::duckdb
