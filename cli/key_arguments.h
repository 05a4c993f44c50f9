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

  /// Sets the notations and the key type of `options`, whose columns must be set. By default they
  /// are those of the `filter` or saved set, if there is one. Throws if the user's options could
  /// never match its keys.
  void apply(const KeyType* filter, InputOptions& options) const;

 private:
  std::vector<Notation> notations_;
  TextOptions text_;
};

}  // namespace bloomline::cli
