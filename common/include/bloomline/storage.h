// A filter's state in host memory.
#pragma once

#include <memory>
#include <span>

#include "bloomline/ledger.h"
#include "bloomline/memory.h"
#include "bloomline/spec.h"

namespace bloomline {

/// A filter's cache lines and its `Ledger`: what a file holds, and what is copied to a GPU.
class Storage {
 public:
  struct ToOverwrite {};

  /// With all bits clear. Throws `MemoryError`.
  explicit Storage(const Ledger& ledger);
  /// The same, but quicker if the caller then overwrites all the cache lines in order.
  Storage(const Ledger& ledger, ToOverwrite /*unused*/);
  /// Read-only. The cache lines start at `first`, in a mapped file that other filters may share.
  Storage(const Ledger& ledger, std::shared_ptr<const Memory> mapped_file, const Line* first);

  /// A copy is always writable.
  Storage(const Storage& other);
  Storage& operator=(const Storage& other) { return *this = Storage(other); }
  /// These leave `other` empty and read-only.
  Storage(Storage&& other) noexcept;
  Storage& operator=(Storage&& other) noexcept;
  ~Storage() = default;

  [[nodiscard]] const Ledger& ledger() const { return ledger_; }
  [[nodiscard]] Ledger& ledger() { return ledger_; }

  [[nodiscard]] bool read_only() const { return read_only_; }
  [[nodiscard]] std::span<const Line> lines() const { return lines_; }

  /// Throws `ArgumentError` if the lines are read-only.
  [[nodiscard]] std::span<Line> writable_lines() {
    if (read_only_) throw_read_only();
    return lines_;
  }

 private:
  [[noreturn]] void throw_read_only() const;

  Ledger ledger_;
  Memory memory_;
  std::shared_ptr<const Memory> mapped_file_;
  std::span<Line> lines_;
  bool read_only_ = false;
};

}  // namespace bloomline
