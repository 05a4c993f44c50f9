#include "bloomline/values.h"

#include <algorithm>

namespace bloomline {

void Arena::clear() {
  if (more_blocks_.size() > 1) more_blocks_.erase(more_blocks_.begin(), more_blocks_.end() - 1);
  free_ = last_block_;
}

void Arena::grow(size_t bytes) {
  // Doubling keeps the blocks few. Past this size, the unused end of the last would count.
  constexpr size_t kMostDoubled = size_t{16} << 20;
  const size_t size = std::max(bytes, std::min(2 * last_block_.size(), kMostDoubled));
  // NOLINTNEXTLINE(modernize-make-unique): that would zero the block.
  more_blocks_.push_back(std::unique_ptr<char[]>(new char[size]));
  free_ = last_block_ = {more_blocks_.back().get(), size};
}

}  // namespace bloomline
