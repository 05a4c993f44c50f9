// Not for users: answers that were gathered as bits, written as flags.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

namespace bloomline {

/// Writes each of the first `flags.size()` bits as a byte, 0 or 1.
inline void spread_bits(const uint8_t* bits, std::span<uint8_t> flags) {
  static constexpr auto kFlagsOfByte = [] {
    std::array<std::array<uint8_t, 8>, 256> table{};
    for (unsigned byte = 0; byte < table.size(); ++byte) {
      for (unsigned bit = 0; bit < 8; ++bit) table[byte][bit] = byte >> bit & 1;
    }
    return table;
  }();
  const size_t whole = flags.size() / 8;
  for (size_t i = 0; i < whole; ++i) std::memcpy(&flags[8 * i], &kFlagsOfByte[bits[i]], 8);
  for (size_t i = 8 * whole; i < flags.size(); ++i) flags[i] = bits[whole] >> i % 8 & 1;
}

}  // namespace bloomline
