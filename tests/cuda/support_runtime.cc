// The part of support.h that calls the runtime. It is built once for the card's and once for the
// stand-in.
#include <chrono>
#include <cstring>
#include <thread>

#include "cuda/runtime.h"
#include "tests/cuda/support.h"

namespace bloomline::test {

using namespace std::chrono_literals;

TestStream::TestStream() : stream_(cuda::make_stream().release()) {}

TestStream::~TestStream() {
  held_ = false;
  cuda::ignore(cuda::drain_and_destroy(stream_));
}

void TestStream::delay() const {
  const auto sleep = [](void* /*unused*/) { std::this_thread::sleep_for(20ms); };
  cuda::require(cudaLaunchHostFunc(stream_, sleep, nullptr), "delay a stream");
}

void TestStream::hold() {
  held_ = true;
  const auto wait = [](void* flag) {
    auto& held = *static_cast<std::atomic<bool>*>(flag);
    // Giving up turns a call that waits into a failure, where it would be a hang.
    for (int turn = 0; turn < 10'000 && held; ++turn) std::this_thread::sleep_for(1ms);
    held = false;
  };
  cuda::require(cudaLaunchHostFunc(stream_, wait, &held_), "hold a stream");
}

bool TestStream::release() { return held_.exchange(false); }

void TestStream::finish() const { cuda::finish(stream_); }

void finish_device() { cuda::require(cudaDeviceSynchronize(), "finish the device's work"); }

std::shared_ptr<void> pinned_copy(std::span<const std::byte> bytes) {
  std::shared_ptr<void> copy = cuda::make_pinned(bytes.size());
  std::memcpy(copy.get(), bytes.data(), bytes.size());
  return copy;
}

void overwrite(void* target, const void* source, size_t bytes) {
  cuda::copy(target, source, bytes, nullptr);
  cuda::finish(nullptr);
}

}  // namespace bloomline::test
