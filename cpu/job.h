// One batch call, as the strategies and the kernels see it.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <variant>

#include "bloomline/keys.h"
#include "bloomline/spec.h"

namespace bloomline::cpu {

/// The keys whose answers, or whose validity bits, fill one word.
inline constexpr size_t kChunk = 64;

enum class Operation {
  kAdd,       ///< Sets the bits, and gives no answer.
  kContains,  ///< Answers whether all were set.
  kAddNew,    ///< Sets the bits, and answers whether any was clear.
};

/// Where the answers go. They are always counted.
struct Answers {
  enum class Form { kCountOnly, kFlags, kBitmap };

  Form form = Form::kCountOnly;
  uint8_t* bytes = nullptr;
};

struct Job {
  Operation operation;
  Line* lines;  // Not written by kContains.
  Shape shape;
  const Keys* keys;
  Answers answers;
  /// If given, the keys are floats, and this is set if any is large (`spec::is_large_float`).
  std::atomic<bool>* saw_large_float = nullptr;
};

/// The keys if they are integers of 64 bits, which need no conversion before the mixer; else null.
inline const uint64_t* wide_integers(const Keys& keys) {
  if (const auto* numbers = std::get_if<const uint64_t*>(&keys.data())) return *numbers;
  const auto* numbers = std::get_if<const int64_t*>(&keys.data());
  return numbers != nullptr ? reinterpret_cast<const uint64_t*>(*numbers) : nullptr;
}

inline bool are_floats(const Keys& keys) {
  return std::holds_alternative<const float*>(keys.data()) ||
         std::holds_alternative<const double*>(keys.data());
}

/// The keys, lines or slices from `begin` up to `end`. Keys are shared out in whole chunks.
struct Range {
  size_t begin;
  size_t end;

  [[nodiscard]] size_t size() const { return end - begin; }
};

constexpr size_t divide_up(size_t value, size_t divisor) { return (value + divisor - 1) / divisor; }

}  // namespace bloomline::cpu
