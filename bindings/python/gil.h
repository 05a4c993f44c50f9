// Letting other Python threads run.
#pragma once

#include <nanobind/nanobind.h>
#include <unistd.h>

#include <cstddef>
#include <limits>

namespace bloomline::python {

namespace nb = nanobind;

/// The size of a step, as the number of keys or cache lines that it touches. By default, huge.
struct Work {
  size_t items = std::numeric_limits<size_t>::max();
};

/// Releases the GIL for a scope, unless the work is too small to be worth it.
class ReleaseGil {
 public:
  explicit ReleaseGil(Work work = {})
      : state_(work.items < kLeastItems ? nullptr : PyEval_SaveThread()) {}
  ReleaseGil(const ReleaseGil&) = delete;
  ReleaseGil& operator=(const ReleaseGil&) = delete;

  ~ReleaseGil() {
    try {
      if (state_ != nullptr) PyEval_RestoreThread(state_);
    } catch (...) {
      // At exit, Python before 3.14 ends a daemon thread here by unwinding its stack, which would
      // abort the process. Later versions park the thread, and so does this.
      while (true) pause();
    }
  }

 private:
  // Getting the GIL back from a busy thread takes 5 ms, which microseconds of work cannot repay.
  static constexpr size_t kLeastItems = 2048;

  PyThreadState* state_;
};

template <class Function>
auto without_gil(Work work, const Function& function) {
  const ReleaseGil released(work);
  return function();
}

/// Runs the handlers of pending signals, and throws what they raise: `KeyboardInterrupt`, say.
inline void check_signals() {
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

}  // namespace bloomline::python
