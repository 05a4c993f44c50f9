// A filter or a set that Python threads share.
#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <shared_mutex>
#include <utility>

#include "bindings/python/gil.h"
#include "bindings/python/lock.h"
#include "bloomline/errors.h"
#include "bloomline/filter.h"

namespace bloomline::python {

/// Lends a filter or a set to any number of readers, or to one writer. They run without the GIL.
template <class Holder>
class Shared {
 public:
  explicit Shared(Holder filter) : filter_(std::move(filter)) {}
  /// Only for a new object that no other thread has seen, since this takes no lock.
  Shared(Shared&& other) noexcept : Shared(std::move(other.filter_)) {}
  ~Shared() {
    if (recent_.filter == this) recent_ = {};
  }

  /// The C++ object inside a Python object of this class. The last result is cached, since asking
  /// nanobind takes a tenth of the time of `key in filter`.
  static const Shared& from_python(PyObject* object) {
    if (object != recent_.object) [[unlikely]] {
      if (!nb::inst_ready(object)) throw ArgumentError("the object was not initialised");
      recent_ = {object, nb::inst_ptr<Shared>(object)};
    }
    return *recent_.filter;
  }

  [[nodiscard]] Parameters parameters() const { return read_under_gil().parameters(); }
  [[nodiscard]] Work whole_filter_work() const {
    return {read_under_gil().size_bytes() / sizeof(Line)};
  }

  [[nodiscard]] KeyType key_type() const {
    if constexpr (requires { filter_.synchronize(); }) {
      return read({}, &Holder::key_type);  // This may wait for a device.
    } else {
      return read_under_gil().key_type();
    }
  }

  /// The seed of a filter's hashes. A set has none.
  [[nodiscard]] std::optional<uint64_t> seed() const {
    if constexpr (requires { filter_.shape(); }) return read_under_gil().shape().seed;
    if constexpr (requires { filter_.growth(); }) return read_under_gil().growth().seed;
    return std::nullopt;
  }

  /// Waits for any writer, but keeps no lock. So the reference is valid only until the caller
  /// releases the GIL or runs Python code.
  [[nodiscard]] const Holder& read_under_gil() const {
    if (!lock_.readable()) [[unlikely]] {
      const std::shared_lock wait(lock_);
    }
    return filter_;
  }

  [[nodiscard]] Holder& write_under_gil() {
    if (!lock_.writable()) [[unlikely]] {
      const std::unique_lock wait(lock_);
    }
    return filter_;
  }

  /// These call `function(filter)` under the lock, and without the GIL if the work is large.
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
    const Work work = whole_filter_work();
    std::shared_lock theirs(other.lock_, std::defer_lock);
    if (std::less()(&other, this)) theirs.lock();
    ours.lock();
    if (std::less()(this, &other)) theirs.lock();
    return without_gil(work, function);
  }

  struct Recent {
    PyObject* object;
    const Shared* filter;
  };
  static inline Recent recent_{};  // Guarded by the GIL.

  // Only a `Filter` is usable when an add is half done, since an add to it only sets bits.
  mutable Lock lock_{std::same_as<Holder, Filter>};
  Holder filter_;
};

using SharedFilter = Shared<Filter>;

}  // namespace bloomline::python
