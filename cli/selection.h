// What `query` and `match` have in common: they print or count the records that they select.
#pragma once

#include <functional>
#include <string>

#include "cli/command.h"
#include "cli/options.h"
#include "cli/records.h"

namespace bloomline::cli {

/// -v, -c, -o and --output-dir.
class Selection {
 public:
  void declare(Arguments& arguments, const std::string& invert_help);

  [[nodiscard]] const OutputArguments& output() const { return output_; }

  /// Opens the output, calls `select` with a printer for it, and then commits the output. `select`
  /// must scan the input with that printer, and set the flag of each record that matches.
  [[nodiscard]] Status print(const std::function<void(Printer&)>& select) const;

 private:
  bool invert_ = false;
  bool only_count_ = false;
  OutputArguments output_;
};

}  // namespace bloomline::cli
