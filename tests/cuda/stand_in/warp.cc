// Runs a warp's 32 lanes as coroutines, which take turns from one shuffle or ballot to the next.
//
// It switches with the compiler's own setjmp, because swapcontext makes a system call each time.
// AddressSanitizer must not see those jumps, so this file alone is compiled without it.
#include <cuda_runtime.h>
#include <ucontext.h>

#include <array>
#include <cstdio>
#include <cstdlib>

namespace stand_in {
namespace {

constexpr unsigned kLanes = 32;
constexpr int kFinished = -1;

using Place = void* [5];

struct Lane {
  Place place;
  int waiting_at = kFinished;  // A source line.
  uint64_t offered = 0;
  alignas(64) std::array<char, size_t{256} << 10> stack;
};

Lane lanes[kLanes];
Place scheduler;
std::array<uint64_t, kLanes + 1> published;  // The values, then their union.
const std::function<void()>* thread_body = nullptr;

[[noreturn]] void fail(const char* what) {
  std::fprintf(stderr, "block %u, warp %u: %s\n", blockIdx.x, threadIdx.x / kLanes, what);
  std::abort();
}

[[gnu::noinline]] void jump(Place to) { __builtin_longjmp(to, 1); }

[[gnu::noinline]] void switch_places(Place from, Place to) {
  if (__builtin_setjmp(from) == 0) jump(to);
}

void lane_main(unsigned number) {
  for (Lane& lane = lanes[number];; lane.waiting_at = kFinished) {
    switch_places(lane.place, scheduler);
    (*thread_body)();
  }
}

[[gnu::noinline]] void start_lane(unsigned number) {
  static ucontext_t context;
  getcontext(&context);
  context.uc_stack.ss_sp = lanes[number].stack.data();
  context.uc_stack.ss_size = lanes[number].stack.size();
  makecontext(&context, reinterpret_cast<void (*)()>(lane_main), 1, number);
  if (__builtin_setjmp(scheduler) == 0) setcontext(&context);
}

void run_warp(unsigned first_thread) {
  do {
    for (unsigned number = 0; number < kLanes; ++number) {
      threadIdx.x = first_thread + number;
      switch_places(scheduler, lanes[number].place);
    }
    published.back() = 0;
    for (unsigned number = 0; number < kLanes; ++number) {
      if (lanes[number].waiting_at != lanes[0].waiting_at) {
        fail("the lanes did not all reach the same shuffle or ballot");
      }
      published[number] = lanes[number].offered;
      published.back() |= lanes[number].offered;
    }
  } while (lanes[0].waiting_at != kFinished);
}

}  // namespace

void run_grid(const cudaLaunchConfig_t& config, unsigned first_block,
              const std::function<void()>& thread) {
  if (thread_body == nullptr) {
    for (unsigned number = 0; number < kLanes; ++number) start_lane(number);
  }
  thread_body = &thread;
  gridDim = config.gridDim;
  // Backwards, since a card promises no order.
  for (blockIdx.x = gridDim.x; blockIdx.x-- > first_block;) {
    for (unsigned first = 0; first < config.blockDim.x; first += kLanes) run_warp(first);
  }
}

const uint64_t* exchange(unsigned lane_mask, uint64_t value, int source_line) {
  if (lane_mask != 0xffffffff) fail("only whole warps can shuffle or vote here");
  Lane& lane = lanes[threadIdx.x % kLanes];
  lane.offered = value;
  lane.waiting_at = source_line;
  switch_places(lane.place, scheduler);
  return published.data();
}

}  // namespace stand_in
