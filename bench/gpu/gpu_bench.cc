// The GPU benchmark: every kernel, for device and host keys, beside the CPU backend, cuCollections
// and the card's own limits. The cases that matter most come first.
//
//   gpu_bench RESULTS.json [BATCH_KEYS FILTER_BYTES...]
#include <iostream>
#include <string>
#include <utility>
#include <vector>

#include "bench/gpu/cases.h"
#include "bench/gpu/peers.h"

namespace bloomline::bench {
namespace {

constexpr size_t kBatchKeys = size_t{1} << 28;
constexpr size_t kFilterBytes[] = {size_t{8} << 20, size_t{128} << 20, size_t{2} << 30};
constexpr std::pair<const char*, void (*)(const Setting&)> kParts[] = {
    {"numbers", time_numbers}, {"strings", time_strings}, {"sweeps", time_sweeps}};

// Returns whether every contender ran and was right.
bool run(const std::vector<std::string>& arguments) {
  expect(arguments.size() == 1 || arguments.size() > 2,
         "usage: gpu_bench RESULTS.json [BATCH_KEYS FILTER_BYTES...]");
  const size_t batch_keys = arguments.size() > 1 ? std::stoull(arguments[1]) : kBatchKeys;
  std::vector<size_t> sizes(std::begin(kFilterBytes), std::end(kFilterBytes));
  if (arguments.size() > 1) sizes.clear();
  for (size_t i = 2; i < arguments.size(); ++i) sizes.push_back(std::stoull(arguments[i]));

  const cuda::DeviceInfo card = cuda::device_info();
  std::cout << card.name << ", " << (card.l2_bytes >> 20) << " MiB of L2\n";
  if (make_peers(2 * sizeof(Line)).empty()) std::cout << "Built without cuCollections: no peers.\n";
  Tables tables(arguments[0]);
  for (const auto& [name, time_part] : kParts) {
    for (const size_t bytes : sizes) {
      try {
        time_part(
            {tables, choose_parameters({.fpr = kDefaultFpr, .max_bytes = bytes}), batch_keys});
      } catch (const std::exception& error) {
        tables.report_failure(message(name, ", ", bytes, " bytes"), error);
      }
    }
  }
  return !tables.any_failed();
}

}  // namespace
}  // namespace bloomline::bench

int main(int argc, char** argv) {
  try {
    return bloomline::bench::run({argv + 1, argv + argc}) ? 0 : 1;
  } catch (const std::exception& error) {
    std::cerr << "gpu_bench: " << error.what() << '\n';
    return 1;
  }
}
