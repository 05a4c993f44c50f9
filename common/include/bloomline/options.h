// Settings for one call.
#pragma once

#include <functional>

namespace bloomline {

/// None of these changes a bit of the filter or of an answer.
struct Options {
  /// The most threads to use, or 0 for `available_threads()`. Small batches use only the caller's.
  unsigned threads = 0;
  /// Go on past twice the error rate asked for, where the default is `OverfillError`.
  bool allow_overfill = false;
  /// For `Set`, `isin` and `duplicated`: a long call runs this on the calling thread, about every
  /// 50 ms. Whatever it throws ends the call, and leaves a `Set` as it was.
  const std::function<void()>* check_interrupt = nullptr;
};

}  // namespace bloomline
