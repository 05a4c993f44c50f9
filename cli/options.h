// The options that several commands share.
#pragma once

#include <bloomline/key_kind.h>

#include <optional>
#include <string>

#include "cli/backend.h"
#include "cli/command.h"
#include "cli/exact/budget.h"
#include "cli/progress.h"
#include "cli/records.h"

namespace bloomline::cli {

/// The files that hold the keys, and how to read them.
class InputArguments {
 public:
  /// Call last, since the files are the last positional arguments.
  void declare(Arguments& arguments);

  /// For a filter that holds keys of kind `held`, whose type the keys have unless the user names
  /// one. Throws `KeyKindError` if that could never match.
  [[nodiscard]] InputOptions options(KeyKind held = KeyKind::kNone) const;

  [[nodiscard]] unsigned threads() const;
  /// For work with no bound on its memory.
  [[nodiscard]] Limits limits(Backend backend = Backend::kCpu) const;

 private:
  InputOptions options_;
  std::optional<Notation> type_;
  std::optional<uint64_t> threads_;
};

/// --memory and --temp-dir.
class MemoryArguments {
 public:
  void declare(Arguments& arguments);

  [[nodiscard]] bool is_given() const { return memory_.has_value(); }
  /// The default bound grows to take in a filter of `filter_bytes`.
  [[nodiscard]] MemoryOptions options(const InputArguments& input, uint64_t filter_bytes = 0) const;

 private:
  std::optional<uint64_t> memory_;
  std::optional<std::string> temporary_folder_;
};

/// -o, for a command that prints by default.
void declare_output(Arguments& arguments, std::optional<std::string>& path);

void declare_backend(Arguments& arguments, Backend& backend);

}  // namespace bloomline::cli
