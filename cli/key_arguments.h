// The options that say what a key is.
#pragma once

#include <bloomline/key_type.h>

#include <vector>

#include "cli/command.h"
#include "cli/records.h"

namespace bloomline::cli {

/// --keys, --ignore-case and --trim.
class KeyArguments {
 public:
  void declare(Arguments& arguments, const Argument& raw);

  /// Sets the notations and the key type of `options`, whose columns are set. They are those of the
  /// `filter` or saved set, if there is one, unless the user names others. Throws if those could
  /// never match.
  void apply(const KeyType* filter, InputOptions& options) const;

 private:
  std::vector<Notation> notations_;
  TextOptions text_;
};

}  // namespace bloomline::cli
