// The checks of a call's arrays. One bad address in a kernel would end all GPU work in the process.
#pragma once

#include <cstddef>
#include <cstdint>

#include "bloomline/answers.h"
#include "cuda/kernels.h"

namespace bloomline::cuda {

/// Throws `ArgumentError` unless `device` can read the keys, and a filter with `seed` can use them.
void check_keys(const DeviceBatch& keys, int device, uint64_t seed);

inline Answers answers_in(bloomline::Answers::Form form, uint8_t* bytes) {
  return {.flags = form == bloomline::Answers::Form::kFlags ? bytes : nullptr,
          .bitmap = form == bloomline::Answers::Form::kBitmap ? bytes : nullptr};
}

/// Throws `ArgumentError` unless `device` can write all the answers to `room`.
Answers checked_answers(bloomline::Answers::Form form, DeviceSpan<uint8_t> room, size_t key_count,
                        int device);

}  // namespace bloomline::cuda
