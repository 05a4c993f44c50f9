#include "records/stream.h"

#include <algorithm>
#include <cstring>

#include "bloomline/records/sizes.h"

namespace bloomline::records {

size_t Stream::read(std::span<char> buffer) {
  if (ahead().empty()) return read_source(buffer);
  const size_t count = ahead().copy(buffer.data(), buffer.size());
  skip(count);
  if (ahead().empty()) rearrange(0, 0);
  return count;
}

bool Stream::fetch() {
  constexpr size_t kFetchBytes = 64 * kKiB;
  rearrange(0, kFetchBytes);
  const size_t count = read_source(held_.span().subspan(end_, kFetchBytes));
  end_ += count;
  return count > 0;
}

bool Stream::starts_with(std::string_view prefix) {
  while (ahead().size() < prefix.size() && prefix.starts_with(ahead()) && fetch()) {
  }
  return ahead().starts_with(prefix);
}

void Stream::put_back(std::string_view bytes) {
  if (bytes.size() > start_) rearrange(bytes.size(), 0);
  start_ -= bytes.size();
  bytes.copy(held_.data() + start_, bytes.size());
}

size_t Stream::read_source(std::span<char> buffer) {
  const size_t count = source_ ? source_->read(buffer) : 0;
  if (count == 0) source_.reset();  // A terminal would wait for a second end of input.
  return count;
}

// Makes room before and after `ahead()`, and frees the memory that a long line took.
void Stream::rearrange(size_t room_before, size_t room_after) {
  const size_t size = end_ - start_;
  const size_t needed = room_before + size + room_after;
  held_.grow_to(needed);
  if (size > 0 && start_ != room_before) {
    std::memmove(held_.data() + room_before, held_.data() + start_, size);
  }
  start_ = room_before;
  end_ = start_ + size;
  if (held_.size() > needed + 512 * kKiB) held_.resize(needed);
}

}  // namespace bloomline::records
