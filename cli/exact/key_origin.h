// Where the keys in the state of `dedupe --seen` came from. A later command that made its keys in
// another way, such as from other columns, would miss them without noticing.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "cli/records.h"

namespace bloomline::cli {

class KeyOrigin {
 public:
  /// An unknown origin, which suits every other.
  KeyOrigin() = default;
  /// That of an input, none of whose blocks has been noted yet.
  explicit KeyOrigin(const InputOptions& options);

  /// Takes the origin off the front of a saved set's note. If `dedupe` did not write the note, it
  /// takes all of the note, and the origin is unknown.
  static KeyOrigin take_from(std::string_view& note);
  /// The start of a note for a state that has the `earlier` keys and these.
  [[nodiscard]] std::string note_after(const KeyOrigin& earlier) const;

  /// Takes the blocks of the input, in order.
  void note(const Block& block);

  // Each of these throws an error with the remedy. `state` is the origin of the keys in the file
  // at `path`.

  /// Checks that the keys are the same columns, or the same kind of whole record.
  void check_columns(const KeyOrigin& state, std::string_view path) const;
  /// If the keys of both are whole rows, checks that their columns and separators are the same.
  void check_whole_rows(const KeyOrigin& state, std::string_view path) const;
  /// Checks that an empty part of a compound key is not text in some keys and a null in others.
  void check_empty_parts(const KeyOrigin& state, std::string_view path) const;

 private:
  [[nodiscard]] bool differs_from(const KeyOrigin& state) const;

  std::string description_;  // Words for a message. Empty if the origin is unknown.
  bool has_empty_text_ = false;
  bool has_empty_as_null_ = false;
};

}  // namespace bloomline::cli
