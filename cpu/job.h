// One batch call, as the strategies and the kernels see it.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <variant>

#include "bloomline/answers.h"
#include "bloomline/keys.h"
#include "bloomline/parallel.h"
#include "bloomline/spec.h"

namespace bloomline::cpu {

/// A *chunk* is 64 keys, whose answers or validity bits fill one word.
inline constexpr size_t kChunk = 64;

enum class Operation {
  kAdd,       ///< Sets the bits, and gives no answer.
  kContains,  ///< Answers whether all were set.
  kAddNew,    ///< Sets the bits, and answers whether any was clear.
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

template <class Data>
concept Times = OneOf<Data, Ticks<int32_t>, Ticks<int64_t>>;

/// The alternatives of `Keys::Data` that the kernels hash by themselves.
template <class Data>
concept Hashable =
    Number<Pointee<Data>> || Strings<Data> || Times<Data> || OneOf<Data, Hashes, const KeySource*>;

/// Whether `test` holds for the layout of the keys' data. The answer for each layout is worked out
/// at compile time, which is quicker than `std::visit`.
template <class Test>
bool has_data(const Keys& keys, Test /*test*/) {
  constexpr uint32_t kPassing = []<class... Data>(const std::variant<Data...>* /*all*/) {
    uint32_t bits = 0;
    unsigned index = 0;
    return ((bits |= uint32_t{Test()(Data{})} << index++), ...);
  }(static_cast<const Keys::Data*>(nullptr));
  return (kPassing >> keys.data().index() & 1) != 0;
}

inline bool is_hashable(const Keys& keys) {
  return has_data(keys, []<class Data>(Data) { return Hashable<Data>; });
}

inline bool are_strings(const Keys& keys) {
  return has_data(keys, []<class Data>(Data) { return Strings<Data>; });
}

/// The keys if they are integers of 64 bits, which need no conversion before the mixer; else null.
inline const uint64_t* integers_of_64_bits(const Keys& keys) {
  if (const auto* numbers = std::get_if<const uint64_t*>(&keys.data())) return *numbers;
  const auto* numbers = std::get_if<const int64_t*>(&keys.data());
  return numbers != nullptr ? reinterpret_cast<const uint64_t*>(*numbers) : nullptr;
}

inline bool are_floats(const Keys& keys) {
  return std::holds_alternative<const float*>(keys.data()) ||
         std::holds_alternative<const double*>(keys.data());
}

}  // namespace bloomline::cpu
