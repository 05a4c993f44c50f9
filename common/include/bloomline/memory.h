// Memory for filters and for scratch space.
#pragma once

#include <cstddef>
#include <memory>
#include <span>

namespace bloomline {

/// Owns a block of memory that is aligned to a cache line.
class Memory {
 public:
  Memory() = default;

  /// Zeroed memory, on huge pages where it is large enough to gain by them. Large blocks take up
  /// room only as they are touched. Throws `MemoryError`.
  explicit Memory(size_t bytes);

  /// The first `bytes` bytes of an open file, read-only and shared with other processes.
  /// Throws `MemoryError`.
  static Memory map_file(int descriptor, size_t bytes);

  /// The room that a block of `bytes` takes up once all of it is touched.
  static size_t footprint(size_t bytes);

  /// Makes the system provide all the pages now. Call it for a new block that will be read before
  /// it is written: on some kernels, a read followed by a write splits a huge page.
  void claim_pages();

  /// Lets the system take back any page until it is next written. Such a page then reads as zeros.
  void abandon_content();

  template <class T>
  [[nodiscard]] std::span<T> as() const {
    return {static_cast<T*>(block_.get()), block_ ? size_ / sizeof(T) : 0};
  }

 private:
  struct Release {
    size_t mapped_bytes;  // 0 for a block from the heap.
    void operator()(void* block) const;
  };

  std::unique_ptr<void, Release> block_{nullptr, Release{0}};
  size_t size_ = 0;
};

/// Asks for huge pages for a block that came from another allocator and is still untouched. It is
/// only a hint: where the system has none, small pages work too.
void prefer_huge_pages(void* start, size_t bytes);

}  // namespace bloomline
