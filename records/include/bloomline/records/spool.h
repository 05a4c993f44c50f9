// The copy of an input that cannot be read twice.
#pragma once

#include <bloomline/tape.h>

#include <cstdint>
#include <filesystem>
#include <span>
#include <string_view>

#include "bloomline/records/buffer.h"

namespace bloomline::records {

/// Keeps its first bytes in memory, and any others in a temporary file. Throws `SpillError`.
class Spool {
 public:
  struct Settings {
    std::filesystem::path folder;
    size_t memory = 0;  ///< The most bytes to keep in memory.
  };

  explicit Spool(const Settings& settings) : most_held_(settings.memory), file_(settings.folder) {}

  [[nodiscard]] uint64_t size() const { return held_ + file_.size(); }

  void append(std::string_view bytes);

  /// Fills `buffer` from `offset` on. The bytes must exist.
  void read(uint64_t offset, std::span<char> buffer) const;

 private:
  size_t most_held_;
  Buffer head_;
  size_t held_ = 0;
  SpillFile file_;
};

}  // namespace bloomline::records
