#include <algorithm>
#include <string>
#include <vector>

#include "bench/gpu/cases.h"
#include "bench/gpu/view_kernels.h"
#include "bloomline/bloomline.h"
#include "bloomline/parallel.h"
#include "measure/workload.h"

namespace bloomline::bench {
namespace {

using measure::Contender;

// Distinct strings of about 35 to 70 bytes, at every alignment, on the host and on the device.
struct Urls {
  explicit Urls(size_t count) {
    for (size_t id = 0; id < count; ++id) {
      const uint64_t random = measure::random_key(id);
      bytes.append("https://a.org/").append(random % 36, 'x').append(std::to_string(random));
      offsets.push_back(bytes.size());
    }
    device_bytes = cuda::DeviceArray<char>::from_host(bytes);
    device_offsets = cuda::DeviceArray<uint64_t>::from_host(offsets);
  }

  [[nodiscard]] Keys on_host(size_t count) const {
    return Keys::packed(std::span(offsets).first(count + 1), bytes);
  }
  [[nodiscard]] cuda::DeviceKeys on_device(size_t count) const {
    return cuda::DeviceKeys::packed(cuda::DeviceSpan(device_offsets.data().get(), count + 1),
                                    device_bytes);
  }

  std::string bytes;
  std::vector<uint64_t> offsets{0};
  cuda::DeviceArray<char> device_bytes;
  cuda::DeviceArray<uint64_t> device_offsets;
};

// The first half of the URLs is added, and all are asked for.
class StringCases {
 public:
  explicit StringCases(const Setting& setting)
      : setting_(setting),
        add_count_(std::min<size_t>(divide_up(setting.batch_keys, kNumbersPerAddedString),
                                    setting.parameters.capacity)),
        query_count_(2 * add_count_),
        urls_(query_count_),
        hits_(query_count_),
        cpu_(Filter::like(setting.parameters)),
        gpu_(cuda::DeviceFilter::like(setting.parameters)) {}

  void time_adds() {
    const Keys keys = urls_.on_host(add_count_);
    cpu_.add(keys);
    const double expected_fill = cpu_.fill().keys;
    const auto on_gpu = [&](const char* name, const Action& work) -> Contender {
      return {.name = name,
              .prepare = and_finish([&] { gpu_.clear(); }),
              .run = and_finish(work),
              .check = [&] {
                return expect(gpu_.fill().keys == expected_fill,
                              "it did not set as many bits as the CPU");
              }};
    };
    setting_.time("add, device strings", add_count_,
                  {on_gpu("Bloomline GPU", [&] { gpu_.add(urls_.on_device(add_count_)); }),
                   on_gpu("Bloomline GPU, host strings", [&] { gpu_.add(keys); }),
                   {.name = "Bloomline CPU",
                    .threads = available_threads(),
                    .prepare = [&] { cpu_.clear(); },
                    .run = [&] { cpu_.add(keys); }}});
  }

  void time_queries() {
    const Keys keys = urls_.on_host(query_count_);
    std::vector<uint8_t> expected(query_count_);
    cpu_.contains(keys, expected);
    gpu_ = cuda::DeviceFilter(cpu_);
    const cuda::DeviceView view = gpu_.view();
    const auto query = [&](const char* name, bool on_device, const Action& work) -> Contender {
      return {.name = name,
              .threads = on_device ? 1 : available_threads(),
              .prepare = [=, this] { hits_.wipe(query_count_, on_device); },
              .run = and_finish(work),
              .check =
                  [&, on_device] {
                    if (on_device) hits_.download(query_count_);
                    return expect(hits_.host == expected, "its answers are wrong");
                  }};
    };
    setting_.time(
        "query, device strings", query_count_,
        {query("Bloomline GPU", true,
               [&] { gpu_.contains(urls_.on_device(query_count_), hits_.device); }),
         query("Bloomline GPU, view", true,
               [&] { ask_view(view, urls_.device_offsets, urls_.device_bytes, hits_.device); }),
         query("Bloomline GPU, host strings", false, [&] { gpu_.contains(keys, hits_.host); }),
         query("Bloomline CPU", false, [&] { cpu_.contains(keys, hits_.host); })});
  }

 private:
  // So that the strings take about as much memory as a batch of numbers does.
  static constexpr size_t kNumbersPerAddedString = 16;

  const Setting& setting_;
  size_t add_count_;
  size_t query_count_;
  Urls urls_;
  Hits hits_;
  Filter cpu_;
  cuda::DeviceFilter gpu_;
};

}  // namespace

void time_strings(const Setting& setting) {
  StringCases cases(setting);
  cases.time_adds();
  cases.time_queries();
}

}  // namespace bloomline::bench
