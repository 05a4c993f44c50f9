// Settings for one call.
#pragma once

namespace bloomline {

/// None of these changes a bit of the filter or of an answer.
struct Options {
  /// The most threads to use, or 0 for `available_threads()`. Small batches use only the caller's.
  unsigned threads = 0;
  /// Go on past twice the error rate asked for, where the default is `OverfillError`.
  bool allow_overfill = false;
};

}  // namespace bloomline
