// Waiting for another thread or process.
#pragma once

#include <chrono>
#include <thread>

namespace examples {

/// Whether `condition` comes to hold. The limit is only there to end a test that has failed.
template <class Condition>
bool eventually(const Condition& condition) {
  for (int attempt = 0; attempt < 60'000; ++attempt) {
    if (condition()) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return false;
}

}  // namespace examples
