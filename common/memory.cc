#include "bloomline/memory.h"

#include <sys/mman.h>

#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <cstring>

#include "bloomline/errors.h"
#include "bloomline/message.h"
#include "bloomline/spec.h"
#include "common/linux.h"

namespace bloomline {
namespace {

constexpr size_t kHugePage = size_t{2} << 20;
// Blocks of this size or more get huge pages, since their small pages would overflow a first-level
// TLB. Rounding up to a huge page wastes under 1.5 MiB.
constexpr size_t kLeastForHugePages = kHugePage / 4;

constexpr size_t round_up(size_t value, size_t step) { return (value + step - 1) / step * step; }

[[noreturn]] void throw_refused(const char* action, size_t bytes) {
  const std::string reason = std::generic_category().message(errno);
  throw MemoryError(message("cannot ", action, " ", bytes, " bytes: ", reason));
}

}  // namespace

size_t Memory::footprint(size_t bytes) {
  return round_up(bytes, bytes < kLeastForHugePages ? sizeof(Line) : kHugePage);
}

Memory::Memory(size_t bytes) : size_(bytes) {
  if (bytes == 0) return;
  const size_t kept = footprint(bytes);
  if (bytes < kLeastForHugePages) {
    block_.reset(std::aligned_alloc(sizeof(Line), kept));
    if (!block_) throw_refused("allocate", bytes);
    std::memset(block_.get(), 0, bytes);
    return;
  }

  // A huge page must be aligned and mmap promises no such thing, so map more and trim both ends.
  void* mapping =
      mmap(nullptr, kept + kHugePage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) throw_refused("allocate", bytes);
  const auto address = reinterpret_cast<uintptr_t>(mapping);
  const size_t head = round_up(address, kHugePage) - address;
  char* block = static_cast<char*>(mapping) + head;
  if (head > 0) munmap(mapping, head);
  munmap(block + kept, kHugePage - head);
  block_ = {block, Release{kept}};
  prefer_huge_pages(block, kept);
}

Memory Memory::map_file(int descriptor, size_t bytes) {
  void* mapping = mmap(nullptr, bytes, PROT_READ, MAP_SHARED, descriptor, 0);
  if (mapping == MAP_FAILED) throw_refused("map", bytes);
  Memory memory;
  memory.block_ = {mapping, Release{bytes}};
  memory.size_ = bytes;
  return memory;
}

void Memory::claim_pages() {
  const std::span bytes = as<volatile char>();
  for (size_t i = 0; i < bytes.size(); i += kHugePage) bytes[i] = 0;
}

void Memory::abandon_content() {
  const size_t mapped_bytes = block_.get_deleter().mapped_bytes;
  if (mapped_bytes > 0) madvise(block_.get(), mapped_bytes, MADV_FREE);
}

void Memory::Release::operator()(void* block) const {
  if (mapped_bytes > 0) {
    munmap(block, mapped_bytes);
  } else {
    std::free(block);
  }
}

void prefer_huge_pages(void* start, size_t bytes) {
  if (std::align(kHugePage, kHugePage, start, bytes) != nullptr) {
    advise_huge_pages(start, bytes / kHugePage * kHugePage);
  }
}

}  // namespace bloomline
