// The benchmark's cases, and what they share. A time runs from the call until the card is done.
#pragma once

#include <bloomline/cuda.h>

#include <algorithm>
#include <cstddef>
#include <functional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "bench/gpu/tables.h"
#include "bloomline/message.h"
#include "cuda/runtime.h"

namespace bloomline::bench {

using Action = std::function<void()>;

/// One size of filter to time.
struct Setting {
  Tables& tables;
  Parameters parameters;
  size_t batch_keys;

  /// `Tables::time`, with the filter's size in the case's name and figures.
  void time(const std::string& name, size_t keys, std::vector<measure::Contender> contenders,
            measure::Figures figures = {}) const {
    const size_t bytes = size_in_bytes(parameters.shape);
    figures["filter_bytes"] = static_cast<double>(bytes);
    tables.time(bytes >> 20 > 0 ? message(name, ", ", bytes >> 20, " MiB")
                                : message(name, ", ", bytes, " bytes"),
                keys, std::move(contenders), figures);
  }
};

/// 64-bit keys: every kernel, the peers and the card's limits, and then host keys.
void time_numbers(const Setting& setting);
/// URLs, which the device hashes.
void time_strings(const Setting& setting);
/// The CPU backend by its number of threads, and both backends by the size of the batch.
void time_sweeps(const Setting& setting);

inline Action and_finish(Action work) {
  return [work = std::move(work)] {
    work();
    cuda::finish(nullptr);
  };
}

/// For a contender's check, which has no figures to add.
inline measure::Figures expect(bool right, const char* otherwise) {
  if (!right) throw std::runtime_error(otherwise);
  return {};
}

/// Room for answers, on the host and on the device.
struct Hits {
  explicit Hits(size_t size) : host(size), device(size) {}

  /// So that a run cannot pass on the answers of the one before.
  void wipe(size_t count, bool on_device) {
    if (!on_device) std::fill_n(host.begin(), count, 0);
    if (on_device) cuda::set_to_zero(device.data().get(), count, nullptr);
    cuda::finish(nullptr);
  }

  void download(size_t count) {
    cuda::copy(host.data(), device.data().get(), count, nullptr);
    cuda::finish(nullptr);
  }

  std::vector<uint8_t> host;
  cuda::DeviceArray<uint8_t> device;
};

}  // namespace bloomline::bench
