// Noticing that KEYS and the input write their keys in different ways, so that equal keys would
// miss. For example, the line `ann@x` never equals the row `1,ann@x`: --column was forgotten.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/records.h"

namespace bloomline::cli {

/// What has been seen of the files of keys.
class KeyFiles {
 public:
  /// Takes the blocks of the files of keys, in order.
  void note(const Block& block);
  /// Takes the batches of a saved set of text. It has no heading, so its first keys are a sample.
  void note_saved(std::span<const std::string_view> keys);

  /// Takes the blocks of the input, in order. Throws an error with the option to give, if their
  /// keys do not suit those that were noted. `drops_matches` is true for -v.
  void check(const Block& block, bool drops_matches);

 private:
  // One file, of either side.
  struct Side {
    std::string name;
    std::shared_ptr<const Heading> heading;
    bool has_whole_keys = false;  // Its keys are whole records.
    std::optional<std::string> first_key = std::nullopt;
    bool has_quoted_line = false;  // It is a list of lines, and one of the first is in quotes.
    bool has_empty_text = false;   // It is JSON, and some part of a compound key is "".

    explicit Side(const Block& first_block);
    /// Returns whether the block has shown anything new.
    bool note(const Block& block);
    /// Whether its keys are whole JSON objects, or whole rows of several columns.
    [[nodiscard]] bool has_several_fields() const;
  };

  static void check_forms(const Side& keys, const Side& input);
  static void check_columns(const Side& keys, const Side& input);
  static void check_first_rows(const Side& keys, const Side& input);
  static void check_values(const Side& one, const Side& other);
  void check_saved(const Side& input) const;

  std::vector<Side> key_files_;
  std::vector<std::string> saved_keys_;
  std::optional<Side> input_;  // The file that is being read.
};

}  // namespace bloomline::cli
