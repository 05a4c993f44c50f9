#include "bloomline/answers.h"

#include <bit>

#include "bloomline/errors.h"
#include "bloomline/memory.h"
#include "bloomline/message.h"
#include "bloomline/parallel.h"

namespace bloomline {

void Answers::throw_no_room(size_t key_count, size_t needed, size_t room) {
  throw ArgumentError(message("the answers to ", key_count, " keys take ", needed,
                              " bytes, but there is room for ", room));
}

std::vector<uint64_t> hit_indices(size_t key_count,
                                  const std::function<size_t(std::span<uint8_t>)>& query) {
  const Memory bitmap(divide_up(key_count, 64) * sizeof(uint64_t));
  std::vector<uint64_t> indices;
  indices.reserve(query(bitmap.as<uint8_t>()));
  prefer_huge_pages(indices.data(), indices.capacity() * sizeof(uint64_t));
  uint64_t first = 0;
  for (uint64_t word : bitmap.as<uint64_t>()) {
    for (; word != 0; word &= word - 1) indices.push_back(first + std::countr_zero(word));
    first += 64;
  }
  return indices;
}

}  // namespace bloomline
