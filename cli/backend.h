// A filter on the CPU or on a GPU.
#pragma once

#include <bloomline/filter.h>

#include <memory>

namespace bloomline::cli {

enum class Backend { kCpu, kCuda };

/// What the commands need of either backend. Any number of threads may read, or one may write.
class PlacedFilter {
 public:
  virtual ~PlacedFilter() = default;

  /// Goes on past the capacity.
  virtual void add(const Keys& keys) = 0;
  virtual void contains(const Keys& keys, Flags hits) const = 0;
  /// Hands the filter back.
  virtual Filter release() && = 0;
};

/// Throws if this build or this machine does not have the backend.
void check_available(Backend backend);

std::unique_ptr<PlacedFilter> place(Filter filter, Backend backend);

}  // namespace bloomline::cli
