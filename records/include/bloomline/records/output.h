// Where results go.
#pragma once

#include <bloomline/file.h>

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "bloomline/records/scan.h"

namespace bloomline::records {

/// Standard output, or a file that is replaced at `commit`. Nothing is buffered.
class Output {
 public:
  explicit Output(const std::optional<std::string>& path = std::nullopt,
                  Observer& observer = Observer::none());

  /// Throws if writing here would disturb `input`.
  void check_apart_from(const Input& input) const;

  void write(std::string_view bytes) const;
  void commit();

 private:
  Observer& observer_;
  std::optional<AtomicFile> replacement_;
  std::optional<File> standard_output_;
  bool is_terminal_ = false;
};

/// Ends a scan by printing the records whose flags are set, or those whose flags are clear.
class Printer {
 public:
  enum class Select : uint8_t { kUnflagged = 0, kFlagged = 1 };

  /// With no `output` it only counts.
  Printer(const Output* output, Select select) : output_(output), select_(select) {}

  /// Scans `input` with these steps, then prints.
  ScanResult scan(const Input& input, const Pass& pass, std::vector<Step> steps);

  /// The number of records selected so far.
  [[nodiscard]] uint64_t count() const { return count_; }

 private:
  void gather(Block& block);

  const Output* output_;
  Select select_;
  std::atomic<uint64_t> count_ = 0;
};

}  // namespace bloomline::records
