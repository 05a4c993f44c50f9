// Whatever a caller passes as keys.
#pragma once

#include <nanobind/nanobind.h>

#include <cstdint>
#include <optional>
#include <vector>

#include "bindings/python/feed.h"
#include "bindings/python/gil.h"

namespace bloomline::python {

class Input {
 public:
  explicit Input(nb::handle keys);

  [[nodiscard]] bool is_one_key() const { return form_ == Form::kOneKey; }

  /// The shape of a NumPy array. All other inputs are flat.
  [[nodiscard]] const std::optional<std::vector<Py_ssize_t>>& shape() const { return shape_; }

  /// The number of keys that are not null, if it can be had cheaply and without using them up.
  [[nodiscard]] std::optional<uint64_t> count() const;

  /// Gives all keys to `consume`, in order and in batches, for a filter of this seed and kind. If
  /// the input fails part way, the keys that were taken from it are given before that is thrown.
  void read(uint64_t seed, KeyKind held, const Consumer& consume) const;

 private:
  enum class Form { kOneKey, kNumpy, kArrow, kIterable };

  void read(Feed& feed) const;

  nb::object data_;
  nb::object validity_ = nb::none();
  Form form_ = Form::kIterable;
  bool countable_ = false;
  std::optional<std::vector<Py_ssize_t>> shape_;
};

}  // namespace bloomline::python
