// One batch call, as the strategies and the kernels see it.
#pragma once

#include <cstddef>
#include <cstdint>

#include "bloomline/keys.h"
#include "bloomline/spec.h"

namespace bloomline::cpu {

/// Keys go through the kernels this many at a time, so that a chunk's answers fill one word.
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
};

/// The keys, lines or slices from `begin` up to `end`. A range of keys begins on a chunk's border.
struct Range {
  size_t begin;
  size_t end;

  [[nodiscard]] size_t size() const { return end - begin; }
};

constexpr size_t divide_up(size_t value, size_t divisor) { return (value + divisor - 1) / divisor; }

}  // namespace bloomline::cpu
