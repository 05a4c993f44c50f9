#include "bloomline/scratch.h"

#include <atomic>

#include "bloomline/machine.h"

namespace bloomline {
namespace {

// This is an atomic because a fork could leave a lock held in the child.
constinit std::atomic<Memory*> kept = nullptr;

std::unique_ptr<Memory> exchange_kept(std::unique_ptr<Memory> memory) {
  return std::unique_ptr<Memory>(kept.exchange(memory.release()));
}

}  // namespace

cpu::Scratch::Scratch(size_t bytes) : memory_(exchange_kept(nullptr)) {
  if (memory_ && lines().size_bytes() >= bytes) return;
  memory_.reset();  // First, so that the two blocks are never held at once.
  memory_ = std::make_unique<Memory>(bytes);
}

cpu::Scratch::~Scratch() {
  memory_->abandon_content();
  exchange_kept(std::move(memory_));
}

void release_scratch_memory() { exchange_kept(nullptr); }

}  // namespace bloomline
