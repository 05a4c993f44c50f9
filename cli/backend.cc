#include "cli/backend.h"

#include <bloomline/errors.h>
#include <fmt/format.h>

#include <type_traits>
#include <utility>

#ifdef BLOOMLINE_WITH_CUDA
#include <bloomline/cuda.h>
#endif

namespace bloomline::cli {
namespace {

template <class Native>
class Placed final : public PlacedFilter {
 public:
  explicit Placed(Filter&& filter) : filter_(std::move(filter)) {}

  // A scan has a thread on each core already.
  void add(const Keys& keys) override { filter_.add(keys, {.threads = 1, .allow_overfill = true}); }
  void contains(const Keys& keys, Flags hits) const override {
    filter_.contains(keys, hits, {.threads = 1});
  }

  Filter release() && override {
    if constexpr (std::is_same_v<Native, Filter>) {
      return std::move(filter_);
    } else {
      return filter_.to_filter();
    }
  }

 private:
  Native filter_;
};

std::unique_ptr<PlacedFilter> place_on_gpu([[maybe_unused]] Filter&& filter) {
#ifdef BLOOMLINE_WITH_CUDA
  try {
    return std::make_unique<Placed<cuda::DeviceFilter>>(std::move(filter));
  } catch (const cuda::DeviceError& error) {
    throw Error(fmt::format(
        "--backend cuda cannot be used: {}. --backend cpu gives the same result", error.what()));
  }
#else
  throw Error(
      "--backend cuda cannot be used: this bloomline was built without CUDA. Build it where nvcc "
      "is found, or use --backend cpu, which gives the same result");
#endif
}

}  // namespace

void check_available(Backend backend) {
  if (backend == Backend::kCuda) place_on_gpu(Filter::like(Parameters{}));
}

std::unique_ptr<PlacedFilter> place(Filter filter, Backend backend) {
  if (backend == Backend::kCuda) return place_on_gpu(std::move(filter));
  return std::make_unique<Placed<Filter>>(std::move(filter));
}

}  // namespace bloomline::cli
