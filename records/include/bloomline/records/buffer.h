// A block of bytes that can grow and shrink.
#pragma once

#include <cstddef>
#include <cstdlib>
#include <memory>
#include <new>
#include <span>
#include <tuple>

namespace bloomline::records {

/// Unlike a vector it touches no byte, and a large one grows by remapping rather than copying, so
/// it never takes more memory than the bytes written to it.
class Buffer {
 public:
  [[nodiscard]] char* data() const { return bytes_.get(); }
  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] std::span<char> span() const { return {data(), size_}; }

  /// Keeps the content, as far as it fits.
  void resize(size_t size) {
    if (size == size_) return;
    void* moved = std::realloc(bytes_.get(), size + 1);  // What a size of 0 does is unspecified.
    if (moved == nullptr) throw std::bad_alloc();
    std::ignore = bytes_.release();
    bytes_.reset(static_cast<char*>(moved));
    size_ = size;
  }

  void grow_to(size_t size) {
    if (size > size_) resize(size);
  }

 private:
  struct Free {
    void operator()(char* bytes) const { std::free(bytes); }
  };

  std::unique_ptr<char, Free> bytes_;
  size_t size_ = 0;
};

}  // namespace bloomline::records
