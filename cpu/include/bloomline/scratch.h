// Not for users: working memory for one batch, kept for the next. Filters and sets share it.
#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "bloomline/memory.h"
#include "bloomline/spec.h"

namespace bloomline::cpu {

/// Fresh pages cost a tenth of a batch's time, and in some virtual machines more than all the rest.
/// So the process keeps the last block used, marked as free for the system to take back.
class Scratch {
 public:
  /// At least `bytes` bytes, which hold anything. Throws `MemoryError`.
  explicit Scratch(size_t bytes);
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  [[nodiscard]] std::span<Line> lines() const { return memory_->as<Line>(); }

 private:
  std::unique_ptr<Memory> memory_;
};

}  // namespace bloomline::cpu
