// Records whose output must wait until the sieve has finished, from an input such as a pipe that
// cannot be read again.
#pragma once

#include <bloomline/sieve.h>
#include <bloomline/tape.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "cli/records.h"

namespace bloomline::cli {

/// Keeps in a temporary file only the records that may yet be printed.
class Backlog {
 public:
  Backlog(Printer& printer, const std::filesystem::path& folder);

  /// Takes a block that the sieve has deferred. It overwrites the block's text.
  void add(Block& block);

  /// Prints the blocks, with the answers of the finished sieve.
  void print(const Input& input, Sieve& sieve);

 private:
  void remember_heading(const Block& block);
  uint64_t read_records(Tape::Reader& reader, std::span<const uint64_t> answers,
                        Block& block) const;

  Printer& printer_;
  SpillFile file_;
  Tape tape_;
  uint64_t blocks_ = 0;
  std::vector<std::shared_ptr<const Heading>> headings_;  // A run of equal ones has one entry.
  std::string head_;
};

}  // namespace bloomline::cli
