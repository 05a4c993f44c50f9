#include "bloomline/hashing.h"

#include <type_traits>
#include <variant>

#include "bloomline/batch.h"
#include "bloomline/errors.h"
#include "bloomline/parallel.h"
#include "common/message.h"
#include "cpu/kernels.h"

namespace bloomline {
namespace {

bool has_large_float(const Keys& keys, unsigned thread_limit) {
  const cpu::Kernels& simd = cpu::kernels();
  return 0 < sum_pass(keys.size(), sizeof(double), thread_limit, [&](Range block) {
           return static_cast<uint64_t>(simd.has_large_float(keys, block));
         });
}

// For a kind that the caller states.
KeyKind checked(KeyKind kind) {
  if (kind == KeyKind::kNone || kind > KeyKind::kLargeFloats) {
    throw ArgumentError("hashes and key sources must state the kind of their keys");
  }
  return kind;
}

KeyKind find_kind(const Keys& keys, bool read_floats, unsigned thread_limit) {
  if (!keys.any_valid()) return KeyKind::kNone;
  return std::visit(
      [&]<class Data>(const Data& data) {
        using Element = Pointee<Data>;
        if constexpr (std::is_floating_point_v<Element>) {
          return read_floats && has_large_float(keys, thread_limit) ? KeyKind::kLargeFloats
                                                                    : KeyKind::kFloats;
        } else if constexpr (std::is_same_v<Element, Hashes>) {
          return checked(data.kind);
        } else if constexpr (std::is_same_v<Element, KeySource>) {
          return checked(data->kind());
        } else {
          return std::is_integral_v<Element> ? KeyKind::kIntegers : KeyKind::kBytes;
        }
      },
      keys.data());
}

}  // namespace

void cpu::check_seed(const Keys& keys, uint64_t seed) {
  const auto* hashes = std::get_if<Hashes>(&keys.data());
  if (hashes != nullptr && hashes->seed != seed) {
    throw ArgumentError(
        message("the keys were hashed with seed ", hashes->seed, ", but the filter's is ", seed));
  }
}

KeyKind cpu::kind_to_record(const Keys& keys, KeyKind held, unsigned thread_limit) {
  return find_kind(keys, held != KeyKind::kLargeFloats, thread_limit);
}

KeyKind cpu::kind_to_check(const Keys& keys, KeyKind held, unsigned thread_limit) {
  return find_kind(keys, held == KeyKind::kIntegers, thread_limit);
}

KeyKind kind_of(const Keys& keys) { return find_kind(keys, true, 1); }

void hash_keys(const Keys& keys, uint64_t seed, std::span<uint64_t> hashes, size_t first) {
  if (first > keys.size() || hashes.size() > keys.size() - first) {
    throw ArgumentError(message("cannot hash ", hashes.size(), " keys from number ", first,
                                " on, in a batch of ", keys.size()));
  }
  cpu::check_seed(keys, seed);
  cpu::kernels().hash(keys, first, seed, hashes);
}

}  // namespace bloomline
