// A filter that Python threads share.
#pragma once

#include <functional>
#include <mutex>
#include <shared_mutex>
#include <utility>

#include "bindings/python/gil.h"
#include "bindings/python/lock.h"
#include "bloomline/errors.h"
#include "bloomline/filter.h"

namespace bloomline::python {

/// Gives a filter to any number of readers or to one writer, each of which runs without the GIL.
template <class AnyFilter>
class Shared {
 public:
  explicit Shared(AnyFilter filter)
      : filter_(std::move(filter)), parameters_(filter_.parameters()) {}
  /// For returning a new filter, which no thread has seen yet.
  Shared(Shared&& other) noexcept : Shared(std::move(other.filter_)) {}
  ~Shared() {
    if (recent_.filter == this) recent_ = {};
  }

  /// The filter in a Python object of its class. The last one is remembered, since asking nanobind
  /// takes a tenth of the time of `key in filter`.
  static const Shared& inside(PyObject* object) {
    if (object != recent_.object) [[unlikely]] {
      if (!nb::inst_ready(object)) throw ArgumentError("the filter was not initialised");
      recent_ = {object, nb::inst_ptr<Shared>(object)};
    }
    return *recent_.filter;
  }

  /// These never change, so they take no lock.
  [[nodiscard]] const Parameters& parameters() const { return parameters_; }
  [[nodiscard]] uint64_t seed() const { return parameters_.shape.seed; }
  [[nodiscard]] Work every_line() const { return {parameters_.shape.line_count}; }

  [[nodiscard]] KeyKind key_kind() const {
    if constexpr (std::same_as<AnyFilter, Filter>) return read_briefly().key_kind();
    return read({}, &AnyFilter::key_kind);  // This may wait for a device.
  }

  /// For a step that keeps the GIL and runs no Python code. The reference is good for that step.
  [[nodiscard]] const AnyFilter& read_briefly() const {
    if (!lock_.readable()) [[unlikely]] {
      const std::shared_lock wait(lock_);
    }
    return filter_;
  }

  [[nodiscard]] AnyFilter& write_briefly() {
    if (!lock_.writable()) [[unlikely]] {
      const std::unique_lock wait(lock_);
    }
    return filter_;
  }

  template <class Function>
  auto read(Work work, const Function& function) const {
    const std::shared_lock held(lock_);
    const ReleaseGil released(work);
    return std::invoke(function, filter_);
  }

  template <class Function>
  auto write(Work work, const Function& function) {
    const std::unique_lock held(lock_);
    const ReleaseGil released(work);
    return std::invoke(function, filter_);
  }

  /// The same, with a second filter to read, which may be this one.
  template <class Function>
  auto read_with(const Shared& other, const Function& function) const {
    return with_both(std::shared_lock(lock_, std::defer_lock), other,
                     [&] { return function(filter_, other.filter_); });
  }

  template <class Function>
  auto write_with(const Shared& other, const Function& function) {
    return with_both(std::unique_lock(lock_, std::defer_lock), other,
                     [&] { return function(filter_, other.filter_); });
  }

 private:
  // Locks in the order of the addresses, so that `a |= b` beside `b |= a` cannot deadlock.
  template <class Guard, class Function>
  auto with_both(Guard ours, const Shared& other, const Function& function) const {
    std::shared_lock theirs(other.lock_, std::defer_lock);
    if (std::less()(&other, this)) theirs.lock();
    ours.lock();
    if (std::less()(this, &other)) theirs.lock();
    return without_gil(every_line(), function);
  }

  struct Recent {
    PyObject* object;
    const Shared* filter;
  };
  static inline Recent recent_{};  // Guarded by the GIL.

  mutable Lock lock_;
  AnyFilter filter_;
  Parameters parameters_;
};

using SharedFilter = Shared<Filter>;

}  // namespace bloomline::python
